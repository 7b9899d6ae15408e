// The screen of a trial: the board, and the lines round it. It keeps no time, and decides nothing.

import { box, element, filled, paragraphs } from "./dom.js";
import { mazeBoard } from "./maze.js";
import { towerBoard } from "./tower.js";

const BOARDS = { tower: towerBoard, rescue: mazeBoard };

export class TrialView {
  #labels;
  #score = box("score");
  #timeLeft = box("time-left");
  #message = element("div", { className: "message", role: "status" });
  #giveUp;

  // `press` gets one or more of the board's inputs, each as { input, time }.
  constructor({ task, labels, counter = "", text = "" }, { press, giveUp }) {
    this.#labels = labels;
    this.#giveUp = element("button", { className: "give-up", hidden: true, onclick: giveUp }, labels.give_up);
    this.root = element("div", { className: "planfit-trial", tabIndex: -1 });
    this.board = BOARDS[task.kind](task, labels, { press, say: (line) => this.say(line), surface: this.root });
    const status = box("status", this.#score, box("counter", counter), box("side", this.#timeLeft, this.#giveUp));
    this.root.append(status, box("text", ...paragraphs(text)), box("stage", this.board.root), this.#message);
  }

  showIn(display) {
    display.replaceChildren(this.root);
    this.root.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  draw(game, lastAction) {
    this.#score.textContent = this.board.draw(game.atoms, lastAction);
    this.say(game.due ? this.#labels.rescuing : "");
    this.root.classList.toggle("waiting", Boolean(game.due));
  }

  drawClock(task, clock) {
    this.#giveUp.hidden = clock < (task.give_up_ms ?? Infinity);
    if (!task.limit_ms) return;
    const left = Math.max(0, Math.ceil((task.limit_ms - clock) / 1000));
    const values = { minutes: Math.floor(left / 60), seconds: `${left % 60}`.padStart(2, "0") };
    this.#timeLeft.textContent = filled(this.#labels.time_left, values);
  }

  drawEnd(outcome) {
    this.say(this.#labels[outcome.replace("-", "_")]);
    this.root.className = "planfit-trial over";
    this.#giveUp.hidden = true;
  }

  say(line) {
    if (!this.root.classList.contains("over")) this.#message.textContent = line;
  }
}
