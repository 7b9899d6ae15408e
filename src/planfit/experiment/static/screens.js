// The screens between trials: texts, buttons and questions.

import { box, element, paragraphs } from "./dom.js";

const MAX_ANSWER = 2000;

export function show(display, title, text, ...more) {
  const heading = title ? [element("h1", {}, title)] : [];
  display.replaceChildren(box("screen", ...heading, ...paragraphs(text), ...more));
  scrollTo(0, 0);
}

// Resolves with the number of the button that was pressed. The space bar presses a lone one, wherever the focus is.
export function choose(display, title, text, ...labels) {
  return new Promise((resolve) => {
    // The second half of a double click, or a held Enter, would skip a screen unread.
    const button = (label, index) =>
      element("button", {
        onclick: (event) => event.detail < 2 && resolve(index),
        onkeydown: (event) => event.repeat && event.preventDefault(),
      }, label);
    const buttons = labels.map(button);
    show(display, title, text, box("buttons", ...buttons));
    if (buttons.length > 1) return;
    buttons[0].focus({ preventScroll: true });
    document.onkeydown = (event) => {
      if (event.key !== " " || event.repeat || !buttons[0].isConnected) return;
      event.preventDefault();
      resolve(0);
    };
  });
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
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      const answers = typed().map((answer, index) => asOffered(page.questions[index], answer));
      form.querySelectorAll("textarea").forEach((area) => (area.value = area.value.trim()));
      if (!form.reportValidity()) return;
      record({ type: "answers", answers });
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
