// The screens between trials: texts, buttons and questions.

import { box, element, filled, paragraphs } from "./dom.js";
import { pressesEnded } from "./input.js";

const MAX_ANSWER = 2000;

// The focus goes to the top of each screen, so that a screen reader reads it, and Tab and PageDown go on from there.
export function show(display, title, text, ...more) {
  const heading = title ? [element("h1", {}, title)] : [];
  const screen = element("div", { className: "screen", tabIndex: -1 }, ...heading, ...paragraphs(text), ...more);
  display.replaceChildren(screen);
  screen.focus({ preventScroll: true });
  scrollTo(0, 0);
}

// Nothing is up until the last press is over, or a double click would skip the next screen unread.
export async function clear(display) {
  display.replaceChildren();
  await pressesEnded();
}

// Resolves when the screen's one button is pressed. Enter and the space bar do that wherever the focus is.
export async function proceed(display, title, text, label) {
  const { promise, resolve } = Promise.withResolvers();
  const onKey = (event) => {
    if (!["Enter", " "].includes(event.key) || !display.isConnected) return;
    event.preventDefault();
    if (!event.repeat) resolve();
  };
  show(display, title, text, box("buttons", element("button", { onclick: resolve }, label)));
  addEventListener("keydown", onKey);
  await promise;
  removeEventListener("keydown", onKey);
}

// Resolves with whether the person agrees, and with the platform id that they typed if `askForId` is set.
export function askConsent(display, { title, consent, labels }, askForId) {
  const { promise, resolve } = Promise.withResolvers();
  const input = element("input", { type: "text", maxLength: 200, autocomplete: "off", autocapitalize: "off", spellcheck: false });
  const notice = askForId ? [element("label", { className: "notice" }, labels.no_id, input)] : [];
  const button = (label, agreed) =>
    element("button", { onclick: () => resolve({ agreed, typedId: input.value.trim().toWellFormed() }) }, label);
  show(display, title, consent, ...notice, box("buttons", button(labels.agree, true), button(labels.decline, false)));
  return promise;
}

export function showEnd(display, { title, labels }, name, { completion_url: href, completion_code: code }) {
  const codeLine = code ? [element("p", {}, `${labels.code} `, element("strong", { className: "code" }, code))] : [];
  const link = href ? [box("buttons", element("a", { href }, labels.completion))] : [];
  const quote = element("p", { className: "id" }, filled(labels.participant, { name }));
  show(display, title, labels.finished, ...codeLine, ...link, quote);
}

// Records every attempt, and resolves once all answers that can be right are.
export function ask(display, page, labels, record, draftKey) {
  const fields = page.questions.map((question, index) => field(question, index, labels));
  const submit = box("buttons", element("button", { type: "submit" }, labels.submit));
  const form = element("form", {}, ...fields, submit);
  show(display, page.title, page.text, form);
  const inputs = page.questions.map((_, index) => form.elements[`answer${index}`]);
  // FormData mends half an emoji, which the server would refuse.
  const typed = () => inputs.map((_, index) => (new FormData(form).get(`answer${index}`) ?? "").trim());
  JSON.parse(sessionStorage.getItem(draftKey))?.forEach((draft, index) => draft && (inputs[index].value = draft));
  form.oninput = ({ target }) => {
    target.closest("fieldset").querySelector(".wrong").textContent = "";
    sessionStorage.setItem(draftKey, JSON.stringify(typed()));
  };
  let lastAttempt; // a double click or a held Enter sends it again, which is not a new attempt
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      const answers = typed().map((answer, index) => asOffered(page.questions[index], answer));
      form.querySelectorAll("textarea").forEach((area) => (area.value = area.value.trim()));
      if (!form.reportValidity()) return;
      if (JSON.stringify(answers) !== lastAttempt) record({ type: "answers", answers });
      lastAttempt = JSON.stringify(answers);
      const wrong = fields.filter((_, index) => ![null, answers[index]].includes(page.questions[index].correct));
      wrong.forEach((set) => (set.querySelector(".wrong").textContent = labels.wrong_answer));
      if (wrong.length) return wrong[0].scrollIntoView({ block: "nearest" });
      sessionStorage.removeItem(draftKey);
      resolve();
    };
  });
}

const asOffered = ({ options }, answer) => options.find((option) => option.trim() === answer) ?? answer;

function field({ text, options, required }, index, labels) {
  const shared = { name: `answer${index}`, required };
  const inputs = options.length
    ? options.map((value) => element("label", {}, element("input", { type: "radio", value, ...shared }), value))
    : [element("textarea", { rows: 4, maxLength: MAX_ANSWER, ariaLabel: text, ...shared })];
  const wrong = element("p", { className: "wrong", role: "alert" });
  return element("fieldset", {}, element("legend", {}, required ? text : `${text} ${labels.optional}`), ...inputs, wrong);
}
