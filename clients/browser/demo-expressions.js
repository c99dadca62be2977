// A face's strongest expressions. Each keeps its row while it lasts, so that it can be read.

const LEAST = 0.12;
const TAKEOVER = 1.3; // how much stronger one must be to take another's row

export class StrongestExpressions {
  #rows;
  #names;

  /** Each row holds a <span> and a <meter>. */
  constructor(rows) {
    this.#rows = [...rows];
    this.#names = this.#rows.map(() => null);
  }

  show(expressions) {
    const strength = (name) => expressions?.[name] ?? 0;
    const names = this.#names.map((name) => (strength(name) > LEAST / TAKEOVER ? name : null));
    const newcomers = Object.keys(expressions ?? {})
      // The gaze says the same as these, which would otherwise fill the rows.
      .filter((name) => !name.startsWith("eyeLook"))
      .filter((name) => strength(name) > LEAST && !names.includes(name))
      .sort((a, b) => strength(b) - strength(a));
    for (const name of newcomers) {
      const strengths = names.map(strength);
      const weakest = Math.min(...strengths);
      if (strength(name) > TAKEOVER * weakest) names[strengths.indexOf(weakest)] = name;
    }
    this.#names = names;
    this.#rows.forEach((row, index) => {
      row.querySelector("span").textContent = names[index] ?? "–";
      row.querySelector("meter").value = strength(names[index]);
    });
  }
}
