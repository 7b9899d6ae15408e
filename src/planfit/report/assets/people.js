// Finds a person: their place in the group, their rows in the tables, and their points in the charts.

async function startFinder() {
  const { names, measures } = await unpack(document.getElementById("people-data").textContent).json();
  const part = (name) => document.getElementById(`p-${name}`);
  const noPlace = {
    "groups only": "none: unreliable for one person",
    withheld: "none: withheld",
    "not checked": "none: not checked",
  };

  function markCharts(person) {
    for (const mark of document.querySelectorAll(".found-point")) mark.remove();
    for (const { chart, points } of measures.filter(({ points }) => points?.[person])) {
      const mark = make("span", { class: "found-point", title: names[person] });
      [mark.style.left, mark.style.bottom] = points[person].map((share) => `${100 * share}%`);
      document.getElementById(`figure-${chart}`).append(mark);
    }
  }

  function markRows(person) {
    for (const table of document.querySelectorAll(".of-people")) {
      for (const row of table.querySelectorAll("tbody tr")) {
        const found = row.cells[0].textContent === names[person];
        row.classList.toggle("found", found);
        if (found) table.scrollTop = row.offsetTop - table.clientHeight / 2;
      }
    }
  }

  function find() {
    const typed = part("name").value.trim();
    const matches = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
    const person = names.indexOf(names.includes(typed) ? typed : typed && matches.length === 1 ? matches[0] : null);
    const missing = matches.length ? `${matches.length} ids match. Type more.` : "No participant has that id.";
    part("status").textContent = person >= 0 ? `${names[person]} is ringed in the charts and marked in the tables.` : typed && missing;
    part("found").hidden = person < 0;
    const lines = measures.map(({ label, values, places, verdict }) =>
      make("tr", {}, ...[label, values[person] || "unknown", places?.[person] ?? noPlace[verdict]].map((text) => make("td", {}, text ?? ""))),
    );
    part("rows").replaceChildren(...(person < 0 ? [] : lines));
    markCharts(person);
    markRows(person);
    remember("person", typed);
  }

  part("names").replaceChildren(...names.toSorted(collator.compare).map((value) => make("option", { value })));
  part("name").value = recall("person") ?? "";
  part("name").oninput = find;
  part("app").hidden = false;
  find();
}

startFinder();
