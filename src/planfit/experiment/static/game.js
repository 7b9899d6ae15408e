// Steps through a grounded task. All rules are in the task's actions, which the PDDL gave.

export class Game {
  constructor(task, atoms = task.initial) {
    this.task = task;
    this.atoms = new Set(atoms);
  }

  get solved() {
    return this.#holds(this.task.goal);
  }

  get legal() {
    return this.task.actions.filter((action) => this.#holds(action.needs));
  }

  // The action that happens next by itself, if there is one.
  get due() {
    return this.legal.filter((action) => "after_ms" in action).sort((a, b) => a.after_ms - b.after_ms)[0];
  }

  named(name) {
    return this.task.actions.find((action) => action.name === name);
  }

  // The actions that these inputs would take, one after another. The list stops before the first that is not legal.
  actionsFor(inputs) {
    const ahead = new Game(this.task, this.atoms);
    const actions = [];
    for (const input of inputs) {
      const action = ahead.legal.find((legal) => legal.input === input);
      if (!action) break;
      ahead.apply(action);
      actions.push(action);
    }
    return actions;
  }

  apply(action) {
    action.deletes.forEach((atom) => this.atoms.delete(atom));
    action.adds.forEach((atom) => this.atoms.add(atom));
  }

  #holds(atoms) {
    return atoms.every((atom) => this.atoms.has(atom));
  }
}

export const looksOf = (task, atoms) => [...atoms].map((atom) => task.looks[atom]).filter(Boolean);
