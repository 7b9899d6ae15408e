// Sorting, downloads and links within the page. The other scripts use the helpers at the top too.

const unpack = (packed) => {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
};

// Children that are strings become text, never markup.
const make = (tag, attributes = {}, ...children) => {
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
};

// What the reader chose, kept over a reload of this page in this tab. A notebook's frame has no storage.
const storageKey = (name) => `planfit ${location.pathname} ${name}`;
function remember(name, value) {
  try {
    sessionStorage.setItem(storageKey(name), JSON.stringify(value));
  } catch {}
}
function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey(name)));
  } catch {
    return null;
  }
}

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  const numeric = !header.classList.contains("text");
  const rows = [...body.rows].map((row) => {
    const text = row.cells[header.cellIndex].textContent;
    const number = parseFloat(text.replace(/^<.*/, "0").replaceAll(",", "").replace("−", "-").replace("∞", "Infinity"));
    return { row, text, number, empty: numeric && Number.isNaN(number) };
  });
  rows.sort((a, b) => a.empty - b.empty || sign * (numeric ? a.number - b.number : collator.compare(a.text, b.text)));
  body.replaceChildren(...rows.map(({ row }) => row));
}

async function download(button) {
  const name = button.dataset.file;
  const href = name.endsWith(".svg")
    ? button.closest("figure").querySelector("img").src
    : URL.createObjectURL(await unpack(document.getElementById(`file-${name}`).textContent).blob());
  make("a", { href, download: name }).click();
}

// The browser takes a heading that lies behind the pinned first column to be in view.
document.addEventListener("focusin", ({ target }) => {
  if (!target.matches("th:not(:first-child) button:focus-visible")) return;
  const pinned = target.closest("tr").cells[0].getBoundingClientRect();
  const frame = target.closest(".scroll");
  const { left, right } = target.getBoundingClientRect();
  frame.scrollLeft += Math.min(left - pinned.right, Math.max(right - frame.getBoundingClientRect().right, 0));
});

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("th button")) sortBy(target.parentNode);
  if (target.matches("[data-file]")) download(target);
  // In a notebook's frame, "#models" would lead to the notebook's own address.
  if (target.matches("a[href^='#']") && location.protocol === "about:") {
    event.preventDefault();
    document.querySelector(target.getAttribute("href")).scrollIntoView();
  }
});
