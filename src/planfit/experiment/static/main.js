// Takes one participant from consent to completion, or on from where they were.

import { box, element, filled, onFocusChange } from "./dom.js";
import { Outbox, request } from "./outbox.js";
import { ask, choose, show } from "./screens.js";
import { playTrial } from "./trial.js";

const display = document.querySelector("main");
const connection = document.querySelector("#connection");
const onWait = (waiting) => (connection.hidden = !waiting);
const halted = new AbortController();

async function run() {
  connection.textContent = "Connecting…";
  const experiment = await request("experiment", { onWait });
  const { labels, title } = experiment;
  document.title = title;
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
    choose(notice, title, text, labels.resume).then(() => location.reload());
  }

  // Only another tab's writes raise this event. The tab that wrote last goes on.
  addEventListener("storage", (event) => event.key === key && halt(labels.other_tab));
  addEventListener("pagehide", () => outbox.sendOnLeaving());
  addEventListener("beforeunload", (event) => !connection.hidden && outbox.events.length && event.preventDefault());

  let session = await outbox.resume();
  const resumed = session !== null;
  if (!resumed) {
    const declined = await choose(display, title, experiment.consent, labels.agree, labels.decline);
    show(display, title, declined ? labels.declined : "");
    if (declined) return;
    session = await outbox.enrol(Object.fromEntries(given));
  }
  await runPages(experiment, session, outbox, resumed);
  show(display, title, labels.saving);
  const { completion_url: href } = await outbox.saved();
  const link = href ? [box("buttons", element("a", { href }, labels.completion))] : [];
  const name = filled(labels.participant, { name: session.participant });
  show(display, title, labels.finished, ...link, element("p", { className: "id" }, name));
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
    if (page.type === "trial") {
      const counter = filled(page.practice ? labels.practice : labels.counter, page);
      const heading = [page.title, counter].filter(Boolean).join(": ");
      if (!playing) await choose(display, heading, `${page.text}\n\n${labels.ready}`, labels.start);
      playing = true;
      const options = { labels, record, counter, text: page.text, past, feedbackMs, signal: halted.signal };
      await playTrial(display, { task: session.tasks[page.task], ...options });
    } else {
      if (page.questions.length) await ask(display, page, labels, record, `${outbox.key}:${index}`);
      else await choose(display, page.title, page.text, labels.continue);
      record({ type: "end" });
    }
  }
}

run().catch((error) => {
  console.error(error);
  show(display, "", "This study cannot run here. Please use an up-to-date browser, allow site data, and reload.");
});
