// Keeps each event in the browser until the server has said that it is on disk.

import { sleep } from "./dom.js";

const BATCH = 200;
const GAP_MS = 200;
const TIMEOUT_MS = 20000;
const ASK_AGAIN_MS = 10000;

export const hasCompletion = (receipt) => Boolean(receipt.completion_url || receipt.completion_code);

export class Refusal extends Error {
  constructor(status) {
    super(`The server refused a request with status ${status}.`);
    this.status = status;
  }
}

function send(path, token, body, options) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  return fetch(`api/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), ...options });
}

// Tries until the server answers. Every request is safe to send twice.
export async function request(path, { token, body, onWait }) {
  for (let tries = 0; ; tries++) {
    try {
      const response = await send(path, token, body, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      if ([401, 409, 413, 422].includes(response.status)) throw new Refusal(response.status);
      if (response.ok) {
        const answer = await response.json();
        onWait(false);
        return answer;
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    if (tries > 0) onWait(true);
    // At random, so that a restarted server does not meet everyone at once.
    await sleep(Math.min(250 * 2 ** tries, 3000) * (0.5 + Math.random()));
  }
}

export class Outbox {
  #sending = false;
  #closed = false;
  #emptied = () => {};

  constructor(key, { onWait, onRefusal }) {
    const saved = JSON.parse(localStorage.getItem(key)) ?? { events: [] };
    Object.assign(this, { key, onWait, onRefusal, token: saved.token, events: saved.events });
  }

  // The token is made here and kept first, so consent that is sent twice enrols one person.
  async enrol(parameters, version) {
    const bytes = crypto.getRandomValues(new Uint8Array(24));
    this.token = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    this.events = [];
    this.#keep();
    return this.#adopt(await this.#request("consent", { consent: true, parameters, version }));
  }

  // The session with the unsent events added, or null for a person whom the server does not know.
  async resume() {
    try {
      return this.token ? this.#adopt(await this.#request("session")) : null;
    } catch (error) {
      if (error.status !== 401) throw error;
      localStorage.removeItem(this.key);
      this.events = [];
      return null;
    }
  }

  add(event) {
    if (this.#closed) return;
    this.events.push({ n: this.next++, ...event });
    this.#keep();
    this.#send();
  }

  // The server's last receipt, once nothing is left to send.
  async saved() {
    if (this.events.length) await new Promise((resolve) => (this.#emptied = resolve));
    return this.receipt;
  }

  // The first receipt to come with a completion link or code.
  async completion() {
    while (!hasCompletion(this.receipt)) {
      await sleep(ASK_AGAIN_MS);
      // Someone whose data has been erased meanwhile just stays on the last screen.
      this.receipt = await this.#request("session").catch(() => this.receipt);
    }
    return this.receipt;
  }

  // A request that outlives the page, for a person who may never come back. The events stay here too.
  sendOnLeaving() {
    if (this.#closed || !this.events.length) return;
    send("events", this.token, { events: this.events.slice(0, BATCH) }, { keepalive: true }).catch(() => {});
  }

  close() {
    this.#closed = true;
  }

  #adopt(session) {
    this.events = this.events.filter(({ n }) => n >= session.stored);
    this.next = session.stored + this.events.length;
    this.receipt = session;
    const ends = this.events.filter(({ type }) => type === "end");
    const page = session.page + ends.length;
    // A trial in play began after the consent, and after the time that the earlier trials took.
    const oldestMs = ends.reduce((left, end) => left - (end.clock_ms ?? 0), session.unclaimed_ms);
    const events = [...session.events, ...this.events].filter((event) => event.page === page);
    this.#send();
    return { ...session, page, events, oldestMs };
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      while (this.events.length && !this.#closed) {
        await sleep(0); // the input's handler ends first, and events of one moment travel together
        // Answers can be long, so a batch ends with the first set of them.
        const count = Math.min(this.events.findIndex(({ answers }) => answers) + 1 || BATCH, BATCH);
        const events = this.events.slice(0, count);
        this.receipt = await this.#request("events", { events });
        this.events.splice(0, events.length);
        this.#keep();
        if (!this.events.length) this.#emptied();
        await sleep(GAP_MS);
      }
    } catch (error) {
      // The server will never take these, so a reload goes on from what it has.
      this.events = [];
      this.#keep();
      if (!this.#closed) this.onRefusal(error);
    }
    this.#sending = false;
  }

  #request(path, body) {
    return request(path, { token: this.token, body, onWait: this.onWait });
  }

  #keep() {
    if (this.#closed) return;
    try {
      localStorage.setItem(this.key, JSON.stringify({ token: this.token, events: this.events }));
    } catch (error) {
      console.warn("Storage is full, so unsent events would not outlive a reload.", error);
    }
  }
}
