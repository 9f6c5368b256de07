// SPDX-License-Identifier: GPL-2.0-only
// Scales, axes and titles of the charts in plots.js. A scale normalizes a value to the range 0..1.
"use strict";

/** @typedef {{normalize: (value: number) => number, ticks: number[]}} Scale */

/**
 * Spans 0 to the first multiple of the tick interval that is at least `max`.
 * @param {number} max @returns {Scale}
 */
function createLinearScale(max) {
	const power = 10 ** Math.floor(Math.log10((max || 1) / 5));
	const stride = power * ([1, 2, 5].find(factor => max / (factor * power) <= 6) ?? 10);
	const count = Math.max(1, Math.ceil(max / stride));

	return {
		normalize: value => value / (count * stride),
		ticks: Array.from({ length: count + 1 }, (_, i) => i * stride),
	};
}

/**
 * Spans the positive `values`. Smaller values, such as 0, are clamped to the axis.
 * @param {number[]} values @returns {Scale}
 */
function createLogScale(values) {
	const logs = values.filter(value => value > 0).map(Math.log10);
	const low = Math.min(...logs, 99) - 0.05, high = Math.max(...logs, low) + 0.05;
	const ticks = [];

	for (let power = Math.floor(low); power <= high; power++)
		ticks.push(...(high - low > 4 ? [1] : [1, 2, 5]).map(factor => factor * 10 ** power));
	return {
		normalize: value => Math.max(0, (Math.log10(value) - low) / (high - low)),
		ticks: ticks.filter(tick => Math.log10(tick) >= low && Math.log10(tick) <= high),
	};
}

class Chart {
	/**
	 * @param {Element} parent @param {string} title @param {string} xTitle
	 * @param {Scale} x @param {Scale} y
	 */
	constructor(parent, title, xTitle, x, y, { left = 84, right = 20, height = 440 } = {}) {
		const figure = addHtml(parent, "figure");

		addHtml(figure, "figcaption", {}, title);
		this.view = addSvg(figure, "svg",
			{ viewBox: `0 0 700 ${height}`, role: "img", "aria-label": title });
		this.plotArea = { left, right: 700 - right, top: 14, bottom: height - 56 };
		this.x = x;
		this.y = y;

		const { plotArea, view } = this;
		let nextFreeX = 0;

		for (const tick of y.ticks) {
			const position = this.getPoint(0, tick).y;

			addSvg(view, "path",
				{ class: "grid", d: `M${plotArea.left} ${position}H${plotArea.right}` });
			addSvg(view, "text", { class: "tick end", x: plotArea.left - 8, y: position },
				tick.toLocaleString("en", { notation: tick >= 1e6 ? "compact" : "standard" }));
		}
		for (const tick of x.ticks) {
			const position = this.getPoint(tick, 0).x, text = formatNumber(tick);
			const halfWidth = 5 * text.length;

			if (position - halfWidth < nextFreeX)
				continue;
			nextFreeX = position + halfWidth;
			addSvg(view, "path", { class: "axis", d: `M${position} ${plotArea.bottom}v6` });
			addSvg(view, "text", { class: "tick", x: position, y: plotArea.bottom + 19 }, text);
		}
		addSvg(view, "path",
			{ class: "axis", d: `M${plotArea.left} ${plotArea.bottom}H${plotArea.right}` });
		addSvg(view, "text", { class: "tick", x: (plotArea.left + plotArea.right) / 2,
			y: height - 12 }, xTitle);
	}

	/** @param {number} x @param {number} y @returns {Point} */
	getPoint(x, y) {
		const { left, right, top, bottom } = this.plotArea;

		return { x: left + this.x.normalize(x) * (right - left),
			y: bottom - this.y.normalize(y) * (bottom - top) };
	}
}
