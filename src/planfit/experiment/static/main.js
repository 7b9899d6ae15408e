// Takes one participant from consent to completion, or on from where they were.

import { element, filled } from "./dom.js";
import { onFocusChange } from "./input.js";
import { hasCompletion, Outbox, request } from "./outbox.js";
import { ask, askConsent, clear, proceed, show, showEnd } from "./screens.js";
import { playTrial } from "./trial.js";

const display = document.querySelector("main");
const connection = document.querySelector("#connection");
const onWait = (waiting) => (connection.hidden = !waiting);
const halted = new AbortController();

async function run() {
  connection.textContent = "Connecting…";
  const experiment = await request("experiment", { onWait });
  const { labels } = experiment;
  document.title = experiment.title;
  connection.textContent = labels.offline;
  const query = new URLSearchParams(location.search);
  const given = experiment.url_parameters.map((name) => [name, (query.get(name) ?? "").slice(0, 200)]);
  // With the platform id in the key, people can take turns at one browser.
  const key = `planfit:${experiment.id}:${given[0]?.[1] ?? ""}`;
  const outbox = new Outbox(key, { onWait, onRefusal: (error) => halt(error?.status === 401 ? labels.erased : labels.refused) });

  function halt(text) {
    outbox.close();
    halted.abort();
    // A new element, so that whatever was under way draws out of sight.
    const notice = element("main");
    document.querySelector("main").replaceWith(notice);
    proceed(notice, experiment.title, text, labels.resume).then(() => location.reload());
  }

  // Only another tab's writes raise this event. The tab that wrote last goes on.
  addEventListener("storage", (event) => event.key === key && halt(labels.other_tab));
  addEventListener("pagehide", () => outbox.sendOnLeaving());
  addEventListener("beforeunload", (event) => !connection.hidden && outbox.events.length && event.preventDefault());

  const earlier = await outbox.resume();
  const session = earlier ?? (await enrol(experiment, outbox, given));
  if (!session) return;
  // Someone who began under earlier settings keeps them.
  Object.assign(labels, session.look.labels);
  Object.assign(experiment, session.look, { labels });
  await runPages(experiment, session, outbox, earlier !== null);
  await finish(experiment, session, outbox);
}

// The new session, or nothing if the person declines.
async function enrol(experiment, outbox, given) {
  // A platform's placeholder, such as {{%PROLIFIC_PID%}}, is what comes of a link that it did not fill in.
  const parameters = given.map(([name, value]) => [name, /^\{\{.*\}\}$/.test(value) ? "" : value.trim()]);
  const [id] = parameters;
  const { agreed, typedId } = await askConsent(display, experiment, id?.[1] === "");
  if (!agreed) return show(display, experiment.title, experiment.labels.declined);
  if (typedId) id[1] = typedId;
  display.replaceChildren();
  try {
    return await outbox.enrol(Object.fromEntries(parameters), experiment.version);
  } catch (error) {
    if (error.status !== 409) throw error;
    location.reload(); // the settings were edited while the person read, so they see the new text
  }
}

async function finish(experiment, { participant }, outbox) {
  await clear(display);
  show(display, experiment.title, experiment.labels.saving);
  const receipt = await outbox.saved();
  showEnd(display, experiment, participant, receipt);
  // The researcher may yet add the way back to the platform.
  if (!hasCompletion(receipt)) showEnd(display, experiment, participant, await outbox.completion());
}

async function runPages({ labels, feedback_ms: feedbackMs }, session, outbox, resumed) {
  let index = session.page;
  let past = session.events;
  let playing = past.some(({ type }) => type === "start");
  const record = (event) => {
    if (index < session.pages.length) outbox.add({ page: index, ...event });
    if (event.type === "end") [index, past, playing] = [index + 1, [], false];
  };
  // A trial in play makes these marks itself, with its clock.
  onFocusChange((type) => playing || record({ type }));
  if (resumed && !playing) record({ type: "reload" });

  while (index < session.pages.length && !halted.signal.aborted) {
    const page = session.pages[index];
    await clear(display);
    if (page.type === "trial") {
      const counter = filled(page.practice ? labels.practice : labels.counter, page);
      if (!playing) await announceTrial(page, session.pages.slice(0, index), counter, labels);
      playing = true;
      const options = { labels, record, counter, text: page.text, past, feedbackMs, signal: halted.signal };
      await playTrial(display, { task: session.tasks[page.task], oldestMs: session.oldestMs, ...options });
    } else {
      if (page.questions.length) await ask(display, page, labels, record, `${outbox.key}:${index}`);
      else await proceed(display, page.title, page.text, labels.continue);
      record({ type: "end" });
    }
  }
}

async function announceTrial(page, earlierPages, counter, labels) {
  const heading = [page.title, counter].filter(Boolean).join(": ");
  const lastTrial = earlierPages.findLast(({ type }) => type === "trial");
  const lines = [lastTrial?.practice && !page.practice ? labels.practice_over : "", page.text, labels.ready];
  await proceed(display, heading, lines.join("\n\n"), labels.start);
  await clear(display);
}

run().catch((error) => {
  console.error(error);
  show(display, "", "This study cannot run here. Please use an up-to-date browser, allow site data, and reload.");
});
