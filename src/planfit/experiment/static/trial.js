// Plays one trial and times it. The served pages and the jsPsych plugins both use this.

import { Game } from "./game.js";
import { onFocusChange, pressesEnded } from "./input.js";
import { TrialView } from "./view.js";

const TICK_MS = 100;

// Resolves once the trial has ended and its last state has been up for `feedbackMs`; `signal` stops it for good.
// `past` holds the trial's events from before a reload, and `record` gets each new one.
export async function playTrial(display, options) {
  await pressesEnded();
  if (!options.signal.aborted) await new Promise((resolve) => new Trial(display, options, resolve));
}

class Trial {
  #listening = new AbortController();
  #origin; // on the page's monotonic clock; all other times count from it
  #changedAt = 0;
  #shownAt = 0;
  #lastAction;
  #timer;
  #over = false;

  constructor(display, options, done) {
    const { task, record, past = [], oldestMs, feedbackMs, signal, onShown } = options;
    Object.assign(this, { task, record, feedbackMs, done, game: new Game(task) });
    this.limit = task.limit_ms ?? Infinity;
    this.view = new TrialView(options, {
      press: (...presses) => this.#press(presses),
      giveUp: () => this.#end("gave-up", this.#clock()),
    });
    for (const event of past.filter(({ type }) => type === "action")) {
      this.game.apply((this.#lastAction = this.game.named(event.action)));
      this.#changedAt = this.#shownAt = event.clock_ms;
    }
    signal.addEventListener("abort", () => this.#stop(), { signal: this.#listening.signal });
    // The board appears in the very frame that starts the clock.
    requestAnimationFrame((frame) => {
      if (this.#over) return;
      this.view.showIn(display);
      this.#begin(frame, past, oldestMs);
      onShown?.();
    });
  }

  #begin(frame, past, oldestMs) {
    const start = past.find(({ type }) => type === "start");
    // The monotonic clock does not outlive a page, so the date says how long the trial has run. In case the date has
    // been set meanwhile, it is kept within what the server knows.
    const known = past.map((event) => event.clock_ms ?? 0);
    const age = start ? Math.max(Math.min(Date.now() - start.date_ms, oldestMs), start.age_ms ?? 0, ...known) : 0;
    this.#origin = frame - age;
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
    if (event.repeat && event.key === "Enter") event.preventDefault(); // held, it would press a peg again and again
    const input = this.view.board.inputOf(event);
    if (input === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) this.#press([{ input, time: event.timeStamp }]);
  }

  // A drag is two presses, of which both count or neither. An input that changes nothing leaves the pause running.
  #press(presses) {
    if (this.#over || this.game.due || this.#clock(presses.at(-1).time) >= this.limit) return;
    const actions = this.game.actionsFor(presses.map(({ input }) => input));
    if (actions.length < presses.length) this.view.board.refuse(presses[actions.length].input);
    else actions.forEach((action, index) => this.#act(action, this.#clock(presses[index].time)));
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
    this.view.draw(this.game, this.#lastAction);
    if (this.game.solved) this.#end("solved", this.#changedAt);
    else this.#tick();
  }

  // A hidden tab's timers run late, so what is due happens at its own time, not at the timer's.
  #tick() {
    clearTimeout(this.#timer);
    const clock = this.#clock();
    const due = this.game.due;
    const dueAt = due ? this.#shownAt + due.after_ms : Infinity;
    this.view.drawClock(this.task, clock);
    if (dueAt <= Math.min(clock, this.limit)) this.#act(due, dueAt);
    else if (clock >= this.limit) this.#end("timed-out", this.limit);
    else this.#timer = setTimeout(() => this.#tick(), Math.min(TICK_MS, dueAt - clock, this.limit - clock));
  }

  #end(outcome, clock) {
    if (this.#over) return;
    this.#stop();
    this.record({ type: "end", outcome, ...this.#times(clock) });
    this.view.drawEnd(outcome);
    setTimeout(this.done, this.feedbackMs);
  }

  #stop() {
    this.#over = true;
    clearTimeout(this.#timer);
    this.#listening.abort();
  }
}
