// The two boards as jsPsych plugins. `planfit experiment jspsych` writes this file beside the tasks.js that it reads.

import { feedbackMs, labels } from "./tasks.js";
import { playTrial } from "./trial.js";

// Values of jsPsych's ParameterType, so that it does not matter how the page loaded jsPsych.
const [STRING, INT, OBJECT] = [1, 2, 12];

function plugin(name) {
  return class {
    static info = {
      name,
      version: "1.0.0",
      parameters: {
        task: { type: OBJECT, default: undefined },
        text: { type: STRING, default: "" },
        counter: { type: STRING, default: "" },
        feedback_ms: { type: INT, default: feedbackMs },
      },
      data: { task: { type: OBJECT }, outcome: { type: STRING }, events: { type: OBJECT, array: true } },
    };

    async trial(display, { task, text, counter, feedback_ms }) {
      const events = [];
      const record = (event) => events.push(event);
      const outcome = await playTrial(display, { task, labels, record, text, counter, feedbackMs: feedback_ms });
      return { task: { name: task.name, definition: task.definition }, outcome, events };
    }
  };
}

export const TowerPlugin = plugin("planfit-tower");
export const RescuePlugin = plugin("planfit-rescue");
