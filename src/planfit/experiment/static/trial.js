// Plays one trial and times it. The served pages and the jsPsych plugins both use this.

import { box, element, filled, onFocusChange, paragraphs } from "./dom.js";
import { Game } from "./game.js";
import { mazeBoard } from "./maze.js";
import { towerBoard } from "./tower.js";

const BOARDS = { tower: towerBoard, rescue: mazeBoard };
const TICK_MS = 100;

// Resolves once the trial has ended and its last state has been up for `feedbackMs`.
// `past` holds the trial's events from before a reload, and `record` gets each new one.
export function playTrial(display, options) {
  return new Promise((resolve) => new Trial(display, options, resolve));
}

class Trial {
  #listening = new AbortController();
  #origin; // on the page's monotonic clock; all other times count from it
  #changedAt = 0;
  #shownAt = 0;
  #lastAction;
  #timer;
  #over = false;

  constructor(display, { task, labels, record, counter = "", text = "", past = [], feedbackMs, signal }, done) {
    Object.assign(this, { task, labels, record, feedbackMs, done, game: new Game(task) });
    this.limit = task.limit_ms ?? Infinity;
    this.board = BOARDS[task.kind](task, labels, (input, event) => this.#press(input, event));
    [this.score, this.timeLeft] = [box("score"), box("time-left")];
    this.message = element("div", { className: "message", role: "status" });
    this.giveUp = element("button", { className: "give-up", hidden: true }, labels.give_up);
    this.giveUp.onclick = () => this.#end("gave-up", this.#clock());
    const status = box("status", this.score, box("counter", counter), box("side", this.timeLeft, this.giveUp));
    this.root = box("planfit-trial", status, ...paragraphs(text), this.board.root, this.message);
    for (const event of past.filter(({ type }) => type === "action")) {
      this.game.apply((this.#lastAction = task.actions.find(({ name }) => name === event.action)));
      this.#changedAt = this.#shownAt = event.clock_ms;
    }
    signal?.addEventListener("abort", () => this.#stop(), { signal: this.#listening.signal });
    // The board appears in the very frame that starts the clock.
    requestAnimationFrame((frame) => {
      if (this.#over) return;
      display.replaceChildren(this.root);
      scrollTo(0, 0);
      this.#begin(frame, past);
    });
  }

  #begin(frame, past) {
    const start = past.find(({ type }) => type === "start");
    // The monotonic clock does not outlive a page, so the date and the server say how long the trial has run.
    const known = past.map((event) => event.clock_ms ?? 0);
    this.#origin = frame - (start ? Math.max(Date.now() - start.date_ms, start.age_ms ?? 0, ...known) : 0);
    this.record(start ? { type: "reload", clock_ms: this.#clock(frame) } : { type: "start", date_ms: Date.now() });
    const { signal } = this.#listening;
    addEventListener("keydown", (event) => this.#key(event), { signal });
    onFocusChange((type) => this.record({ type, clock_ms: this.#clock() }), signal);
    this.#settle();
  }

  #clock(time = performance.now()) {
    return Math.max(Math.round(time - this.#origin), this.#changedAt);
  }

  #key(event) {
    const input = this.board.inputOf(event);
    if (input === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) this.#press(input, event);
  }

  // An input that changes nothing leaves the pause running.
  #press(input, event) {
    if (this.#over || this.game.due) return;
    const clock = this.#clock(event.timeStamp);
    const action = this.game.legal.find((legal) => legal.input === input);
    if (action && clock < this.limit) this.#act(action, clock);
  }

  #act(action, clock) {
    this.#apply(action, clock);
    this.#settle();
    if (document.hidden) return; // no frame comes until the person is back, and that time belongs in the pause
    requestAnimationFrame((frame) => {
      if (this.#changedAt === clock) this.#shownAt = this.#clock(frame);
    });
  }

  #apply(action, clock) {
    this.record({ type: "action", action: action.name, ...this.#times(clock) });
    this.game.apply((this.#lastAction = action));
    this.#changedAt = this.#shownAt = clock;
  }

  #times(clock) {
    return { time_ms: Math.max(0, clock - this.#shownAt), clock_ms: clock };
  }

  // Takes the actions that need no time, and shows the state that they lead to.
  #settle() {
    while (!this.game.solved && this.game.due?.after_ms === 0) this.#apply(this.game.due, this.#changedAt);
    this.score.textContent = this.board.draw(this.game.atoms, this.#lastAction);
    this.message.textContent = this.game.due ? this.labels.rescuing : "";
    this.root.classList.toggle("waiting", Boolean(this.game.due));
    if (this.game.solved) this.#end("solved", this.#changedAt);
    else this.#tick();
  }

  // A hidden tab's timers run late, so what is due happens at its own time, not at the timer's.
  #tick() {
    clearTimeout(this.#timer);
    const clock = this.#clock();
    const due = this.game.due;
    const dueAt = due ? this.#shownAt + due.after_ms : Infinity;
    if (this.limit < Infinity) {
      const left = Math.max(0, Math.ceil((this.limit - clock) / 1000));
      const values = { minutes: Math.floor(left / 60), seconds: `${left % 60}`.padStart(2, "0") };
      this.timeLeft.textContent = filled(this.labels.time_left, values);
    }
    this.giveUp.hidden = clock < (this.task.give_up_ms ?? Infinity);
    if (dueAt <= Math.min(clock, this.limit)) this.#act(due, dueAt);
    else if (clock >= this.limit) this.#end("timed-out", this.limit);
    else this.#timer = setTimeout(() => this.#tick(), Math.min(TICK_MS, dueAt - clock, this.limit - clock));
  }

  #end(outcome, clock) {
    if (this.#over) return;
    this.#stop();
    this.record({ type: "end", outcome, ...this.#times(clock) });
    this.message.textContent = this.labels[outcome.replace("-", "_")];
    this.root.className = "planfit-trial over";
    this.giveUp.hidden = true;
    setTimeout(() => this.done(outcome), this.feedbackMs);
  }

  #stop() {
    this.#over = true;
    clearTimeout(this.#timer);
    this.#listening.abort();
  }
}
