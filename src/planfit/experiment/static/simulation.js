// A simulated participant for jsPsych's simulation mode, who moves at random. It is for testing an experiment's code.

import { sleep } from "./dom.js";
import { Game } from "./game.js";
import { TrialView } from "./view.js";

const MOST_ACTIONS = 20; // after these, a trial without a time limit is given up

// The events of one trial, in the form in which a real one records them, and one that says they are simulated.
export function simulatedEvents(task) {
  const game = new Game(task);
  const events = [{ type: "start", date_ms: Date.now() }, { type: "simulated" }];
  let clock = 0;
  const ended = (outcome, at) => [...events, { type: "end", outcome, time_ms: at - clock, clock_ms: at }];
  while (!game.solved) {
    const action = game.due ?? game.legal[Math.floor(Math.random() * game.legal.length)];
    const pause = action.after_ms ?? 200 + Math.floor(400 * Math.random());
    if (task.limit_ms && clock + pause > task.limit_ms) return ended("timed-out", task.limit_ms);
    if (!task.limit_ms && events.filter(({ action }) => action).length === MOST_ACTIONS) return ended("gave-up", clock + pause);
    clock += pause;
    events.push({ type: "action", action: action.name, time_ms: pause, clock_ms: clock });
    game.apply(action);
  }
  return ended("solved", clock);
}

// Shows those events on the board at their own pace. It takes the options of playTrial.
export async function showSimulated(display, options) {
  const { task, record, onShown, feedbackMs, signal } = options;
  const game = new Game(task);
  const view = new TrialView(options, { press() {}, giveUp() {} });
  view.showIn(display);
  view.draw(game);
  onShown();
  for (const event of simulatedEvents(task)) {
    await sleep(event.time_ms ?? 0);
    if (signal.aborted) return;
    record(event);
    const action = game.named(event.action);
    if (action) game.apply(action);
    view.drawClock(task, event.clock_ms ?? 0);
    if (event.type === "end") view.drawEnd(event.outcome);
    else view.draw(game, action);
  }
  await sleep(feedbackMs);
}
