// The two boards as plugins for jsPsych 7 and 8. `planfit experiment jspsych` writes this file beside the tasks.js that it reads.

import { box } from "./dom.js";
import { showSimulated, simulatedEvents } from "./simulation.js";
import { feedbackMs, labels } from "./tasks.js";
import { playTrial } from "./trial.js";

// Values of jsPsych's ParameterType, so that it does not matter how the page loaded jsPsych.
const [BOOL, STRING, INT, OBJECT] = [0, 1, 2, 12];

function plugin(name) {
  return class {
    static info = {
      name,
      version: "1.1.0",
      parameters: {
        task: { type: OBJECT, default: undefined },
        text: { type: STRING, default: "" },
        counter: { type: STRING, default: "" },
        feedback_ms: { type: INT, default: feedbackMs },
      },
      data: {
        task: { type: OBJECT },
        outcome: { type: STRING },
        events: { type: OBJECT, array: true },
        simulated: { type: BOOL },
      },
    };

    constructor(jsPsych) {
      this.jsPsych = jsPsych;
    }

    // Returning a promise tells jsPsych that the plugin calls `onLoad` itself.
    trial(_display, trial, onLoad) {
      return run(this.jsPsych, playTrial, trial, onLoad);
    }

    simulate(trial, mode, options, onLoad) {
      const more = { simulated: true, ...options?.data };
      if (mode === "visual") return run(this.jsPsych, showSimulated, trial, onLoad, more);
      onLoad();
      this.jsPsych.finishTrial({ ...dataOf(trial.task, simulatedEvents(trial.task)), ...more });
    }
  };
}

// A trial that was cut short has no outcome.
function dataOf({ name, definition }, events) {
  return { task: { name, definition }, outcome: events.find(({ type }) => type === "end")?.outcome ?? null, events };
}

async function run(jsPsych, play, { task, text, counter, feedback_ms }, onLoad, more = {}) {
  const events = [];
  const holder = box("planfit-holder");
  jsPsych.getDisplayElement().replaceChildren(holder);
  const signal = whenFinished(jsPsych, holder, () => ({ ...dataOf(task, events), ...more }));
  const record = (event) => events.push(event);
  const onShown = () => {
    holder.after(""); // jsPsych's tracking extensions measure their targets when the display's own children change
    onLoad();
  };
  await play(holder, { task, labels, record, text, counter, feedbackMs: feedback_ms, signal, onShown });
  if (!signal.aborted) jsPsych.finishTrial();
}

// Anyone may end a trial with finishTrial(), and jsPsych does not tell its plugin. So this stands in for that method
// until the trial ends, adds `data()` to what is saved, and then aborts the signal that it returns.
function whenFinished(jsPsych, holder, data) {
  const finished = new AbortController();
  const { finishTrial } = jsPsych;
  const stop = () => {
    finished.abort();
    observer.disconnect();
    holder.remove();
    jsPsych.finishTrial = finishTrial;
  };
  jsPsych.finishTrial = (given) => {
    if (finished.signal.aborted) return jsPsych.finishTrial(given);
    stop();
    finishTrial.call(jsPsych, { ...data(), ...given });
  };
  // Code that took hold of the method earlier goes past the stand-in. Then the board's removal is the only sign.
  const observer = new MutationObserver(() => {
    if (holder.isConnected) return;
    stop();
    queueMicrotask(() => jsPsych.data.addDataToLastTrial(data())); // by then jsPsych has made the trial's row
  });
  observer.observe(jsPsych.getDisplayElement(), { childList: true });
  return finished.signal;
}

export const TowerPlugin = plugin("planfit-tower");
export const RescuePlugin = plugin("planfit-rescue");
