// Steps through a trial. The arrays of `data` run over all decisions, or all their options; -1 means unknown.

async function startViewer() {
  const data = await unpack(document.getElementById("viewer-data").textContent).json();
  const part = (name) => document.getElementById(`v-${name}`);
  const goals = new Map(data.goals);
  const people = new Map();
  const firstOption = [0];
  for (const trial of data.trials) {
    trial.first = firstOption.length - 1;
    trial.length = trial.scenes.length - 1;
    for (const scene of trial.scenes.slice(0, -1)) firstOption.push(firstOption.at(-1) + data.scenes[scene].options.length);
    if (!people.has(trial.participant)) people.set(trial.participant, []);
    people.get(trial.participant).push(trial);
  }
  const names = [...people.keys()].sort(collator.compare);
  const fill = (select, labels) => select.replaceChildren(...labels.map((label) => make("option", {}, label)));
  const percent = (thousandths) => (thousandths < 5 ? "<1%" : thousandths >= 995 ? ">99%" : `${Math.round(thousandths / 10)}%`);
  const seconds = (ms) => (ms < 0 ? "not timed" : `${(ms / 1000).toFixed(2)} s`);
  const isHeldOut = (trial) => data.heldOut[trial.first];
  const fatalAt = (row) => data.fatal.slice(firstOption[row], firstOption[row + 1]);
  const isDeadEnd = (row) => fatalAt(row).every(Boolean);
  const ownTrials = () => people.get(names[part("person").selectedIndex]);
  const current = () => ownTrials()[part("trial").selectedIndex];
  const sized = (node, property, share) => {
    node.style[property] = `${100 * Math.max(share, 0)}%`;
    return node;
  };
  let frame = 0;

  function choosePerson() {
    const trials = ownTrials();
    const notes = (t) => `${isDeadEnd(t.first) ? " (unsolvable)" : ""}${isHeldOut(t) ? "" : " (not held out)"}`;
    fill(part("trial"), trials.map((t) => `${t.number}: ${t.task}, ${t.outcome}${notes(t)}`));
    part("trial").selectedIndex = Math.max(trials.findIndex(isHeldOut), 0);
    chooseTrial();
  }

  function chooseTrial() {
    const trial = current();
    const pauses = data.pause.slice(trial.first, trial.first + trial.length);
    const longest = pauses.reduce((a, b) => Math.max(a, b), 1);
    const bars = pauses.map((ms, number) => {
      const bar = sized(make("span"), "height", ms < 0 ? 0 : Math.sqrt(ms / longest));
      if (data.replanning?.[trial.first + number] >= 500) bar.className = "replans";
      const title = `Step ${data.step[trial.first + number]}: ${seconds(ms)}`;
      return make("div", { title, class: isDeadEnd(trial.first + number) ? "dead" : "" }, bar);
    });
    part("timeline").replaceChildren(...bars, make("div", { title: "End" }));
    const grids = trial.scenes.map((scene) => data.scenes[scene].grid).filter(Boolean);
    part("key").replaceChildren(...(grids.length ? gridKey(grids, data.squares) : []));
    part("boards").classList.toggle("single", grids.length > 0);
    part("slider").max = trial.length;
    show(0);
  }

  function showOptions(scene, row) {
    const [name, all] = data.models[part("model").selectedIndex];
    const probabilities = all.slice(firstOption[row], firstOption[row + 1]);
    const known = probabilities[0] >= 0;
    const forced = scene.options.length === 1;
    const fatal = isDeadEnd(row) ? [] : fatalAt(row);
    const lines = scene.options.map((label, option) => {
      const chosen = option === data.choice[row];
      return make(
        "li",
        chosen ? { class: "chosen" } : {},
        make("span", { class: "label" }, label, chosen ? make("b", {}, "✓ chosen") : "", fatal[option] ? make("i", {}, "leads to a dead end") : ""),
        make("span", { class: "value" }, forced ? "100%, forced" : known ? percent(probabilities[option]) : ""),
        make("span", { class: "track" }, sized(make("span"), "width", probabilities[option] / 1000)),
      );
    });
    part("options").replaceChildren(...lines);
    const [word, meaning] = data.heldOut[row]
      ? ["Held out.", `${name} was fitted without this decision.`]
      : known
        ? ["Fitted.", `This decision was never held out, so this is ${name} fitted to the whole study. It may flatter.`]
        : ["No prediction.", `This decision was never held out, and ${name} was not fitted to the whole study.`];
    part("source").replaceChildren(make("b", {}, word), ` ${meaning}`);
  }

  function show(wanted) {
    const trial = current();
    frame = Math.min(Math.max(wanted, 0), trial.length);
    const over = frame === trial.length;
    const row = trial.first + frame;
    const scene = data.scenes[trial.scenes[frame]];
    const context = { scene, before: data.scenes[trial.scenes[frame - 1]], chosen: data.choice[row] };
    part("board").replaceChildren(drawn(scene, data, context));
    part("board-title").textContent = scene.atoms ? "True now, changes first" : "Board";
    part("goal").replaceChildren(drawn(goals.get(trial.task), data, context));
    const step = data.step[row] === frame + 1 ? "" : ` (step ${data.step[row]})`;
    part("place").textContent = over ? `End: ${trial.outcome}` : `Decision ${frame + 1} of ${trial.length}${step}`;
    const stuck = over ? fatalAt(row - 1)[data.choice[row - 1]] : isDeadEnd(row);
    const why = isDeadEnd(trial.first) ? "Unsolvable task" : "Dead end";
    part("stuck").textContent = stuck ? why : "";
    part("slider").value = frame;
    remember("viewer", { person: trial.participant, trial: trial.number, model: data.models[part("model").selectedIndex][0], frame });
    part("back").setAttribute("aria-disabled", frame === 0);
    part("next").setAttribute("aria-disabled", over);
    [...part("timeline").children].forEach((bar, number) => bar.classList.toggle("now", number === frame));
    part("decision").hidden = over;
    if (over) return;
    part("pause").textContent = seconds(data.pause[row]);
    if (data.replanning) part("replanning").textContent = data.replanning[row] < 0 ? "unknown" : percent(data.replanning[row]);
    showOptions(scene, row);
  }

  fill(part("person"), names);
  fill(part("model"), data.models.map(([name]) => name));
  part("person").selectedIndex = Math.max(names.findIndex((name) => people.get(name).some(isHeldOut)), 0);
  part("person").onchange = choosePerson;
  part("trial").onchange = chooseTrial;
  part("model").onchange = () => show(frame);
  part("back").onclick = () => show(frame - 1);
  part("next").onclick = () => show(frame + 1);
  part("slider").oninput = (event) => show(Number(event.target.value));
  part("timeline").onclick = ({ target }) => {
    const number = [...part("timeline").children].findIndex((bar) => bar.contains(target));
    if (number >= 0) show(number);
  };
  document.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const { top, bottom } = part("app").getBoundingClientRect();
    // A table scrolls by the arrow keys, and the browser goes back by Alt with one.
    const taken = event.target.closest(".scroll") || event.altKey || event.ctrlKey || event.metaKey;
    if (!move || taken || bottom < 0 || top > innerHeight) return;
    event.preventDefault();
    show(frame + move);
  });
  const kept = recall("viewer");
  const keptTrial = people.get(kept?.person)?.findIndex(({ number }) => number === kept.trial) ?? -1;
  if (keptTrial >= 0) part("person").selectedIndex = names.indexOf(kept.person);
  choosePerson();
  if (keptTrial >= 0) {
    part("model").selectedIndex = Math.max(data.models.findIndex(([name]) => name === kept.model), 0);
    part("trial").selectedIndex = keptTrial;
    chooseTrial();
    show(kept.frame);
  }
  part("app").hidden = false;
}

startViewer();
