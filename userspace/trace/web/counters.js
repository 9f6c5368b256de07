// SPDX-License-Identifier: GPL-2.0-only
// The counters of the replay page: message counts against the theory.
"use strict";

class CountersView {
	/** @param {Element} parent @param {Timeline} timeline */
	constructor(parent, timeline) {
		const { header: { theory, worst_case }, ticks } = timeline;
		const section = addHtml(parent, "section", { id: "counters" });
		/** @type {Record<string, string>} */
		const kinds = { exact: "theory", mean: "expected", bound: "at most", lower_bound: "at least" };
		const marks = theory ? [{ name: kinds[theory.kind], value: theory.messages }] : [];

		if (worst_case && worst_case !== theory?.messages)
			marks.push({ name: "at most", value: worst_case });
		this.timeline = timeline;
		this.scale = ticks.reduce((max, tick) => Math.max(max, tick.sent.election ?? 0),
			Math.max(1, ...marks.map(mark => mark.value)));
		this.counterList = addHtml(section, "dl");

		const meter = addHtml(section, "div", { class: "meter" });

		this.bar = addHtml(meter, "div");
		marks.forEach(({ name, value }, i) => {
			const fraction = 100 * value / this.scale;

			addHtml(meter, "span", {
				class: `${i ? "above" : "below"} ${fraction < 25 ? "left" : "right"}`,
				style: fraction < 25 ? `left: ${fraction}%` : `right: ${100 - fraction}%`,
			}, `${name} ${formatNumber(value)}`);
		});
		this.shownTick = -1;
	}

	/** @param {string} id @param {string} name @param {string} value */
	addCounter(id, name, value) {
		const counter = addHtml(this.counterList, "div");

		addHtml(counter, "dt", {}, name);
		addHtml(counter, "dd", { id }, value);
	}

	/** @param {number} time in ticks */
	render(time) {
		const { header, ticks } = this.timeline, tickIndex = Math.floor(time);
		const tick = ticks[tickIndex], last = ticks[ticks.length - 1];

		if (tickIndex === this.shownTick)
			return;
		this.shownTick = tickIndex;
		this.counterList.textContent = "";
		this.addCounter("election", "election messages", formatNumber(tick.sent.election ?? 0));
		this.addCounter("announce", "to announce", formatNumber(tick.sent.announce ?? 0));
		if (header.has_rounds)
			this.addCounter("round", "round", formatNumber(tick.round));
		if (last.phase !== null)
			this.addCounter("phase", "phase", `${tick.phase ?? "–"}`);
		if (last.attempt > 1 || last.isAborted)
			this.addCounter("attempt", tick.isAborted ? "aborted" : "attempt", `${tick.attempt}`);
		this.addCounter("time", "time", formatTime(tick.time_ns));
		this.bar.style.width = `${100 * (tick.sent.election ?? 0) / this.scale}%`;
	}
}
