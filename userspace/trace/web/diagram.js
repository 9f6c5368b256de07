// SPDX-License-Identifier: GPL-2.0-only
// The space-time diagram of the replay page: one row per node, with ticks from left to right.
"use strict";

const DIAGRAM_AXIS_HEIGHT = 50; // of the marks and the axis, in pixels
const DIAGRAM_MARGIN = 18;
const DIAGRAM_MIN_TICK_WIDTH = 2;
const DIAGRAM_MAX_TICK_WIDTH = 320; // these two limit the zoom
const DIAGRAM_MAX_ROW_HEIGHT = 72;
const DIAGRAM_MIN_LABEL_SPACING = 26; // the tick width and row height that labels need
const DIAGRAM_CLICK_RADIUS = 10;

/**
 * Returns the tick ranges in which `getValue` is constant for the node at `index`.
 * @template Value
 * @param {Tick[]} ticks @param {number} index @param {(state: NodeState) => Value} getValue
 */
function findSpans(ticks, index, getValue) {
	/** @type {{value: Value, first: number, end: number}[]} */
	const spans = [];

	ticks.forEach(({ nodes }, tick) => {
		const last = spans[spans.length - 1];
		const value = nodes[index] === ticks[tick - 1]?.nodes[index] ? last.value : getValue(nodes[index]);

		if (last && value === last.value)
			last.end = tick + 1;
		else
			spans.push({ value, first: tick, end: tick + 1 });
	});
	spans[spans.length - 1].end -= 0.5;
	return spans;
}

class DiagramView {
	/**
	 * @param {Element} parent @param {Timeline} timeline @param {(tick: number) => void} seek
	 * @param {(node: number, tick: number) => void} selectStep
	 */
	constructor(parent, timeline, seek, selectStep) {
		const { ids, topology } = timeline.header;

		this.timeline = timeline;
		this.container = addHtml(parent, "div", { id: "diagram" });
		addHtml(this.container, "div", { class: "corner" }, timeline.header.has_rounds ? "round" : "time");
		this.axis = addSvg(this.container, "svg", { class: "ticks", height: DIAGRAM_AXIS_HEIGHT });
		this.idLabels = addSvg(this.container, "svg", { class: "ids" });
		this.view = addSvg(this.container, "svg",
			{ class: "events", role: "img", "aria-label": "Space-time diagram" });
		this.overlay = this.cursor = this.wireLabels = this.pastLayer = this.view;
		// A ring repeats its first node as the last row, so that neighbours are always
		// adjacent.
		this.rows = topology.endsWith("way") ? [...ids, ids[0]] : ids;
		this.roleSpans = ids.map((_, index) => findSpans(timeline.ticks, index, state => state.role));
		this.timerSpans = ids.map((_, index) => findSpans(timeline.ticks, index, getDeadline));
		this.partSpans = ids.map((_, index) => findSpans(timeline.ticks, index, state => state.part));
		this.tickWidth = this.rowHeight = this.height = this.labelWidth = this.time = 0;
		this.zoom = 1;
		/** @type {Wire[]} */
		this.wires = [];
		/** @type {CausalPast | null} */
		this.past = null;
		this.container.onscroll = () => this.drawVisibleLabels();
		this.view.onpointermove = this.axis.onpointermove = this.axis.onpointerdown = event => {
			if (event.buttons === 1)
				seek(Math.floor(this.getPointerPosition(event).tick));
			this.view.classList.toggle("selectable", this.findEvent(event).node >= 0);
		};
		this.view.onpointerdown = event => {
			const { node, tick } = this.findEvent(event);

			seek(node < 0 ? Math.floor(this.getPointerPosition(event).tick) : tick);
			selectStep(node, tick);
		};
	}

	/** @param {number} tick @param {number} row @returns {Point} */
	getPoint(tick, row) {
		return { x: DIAGRAM_MARGIN + tick * this.tickWidth, y: 4 + (row + 0.5) * this.rowHeight };
	}

	/**
	 * The inverse of getPoint(), for a point of the window. Both results are fractional.
	 * @param {{clientX: number, clientY: number}} event
	 */
	getPointerPosition({ clientX, clientY }) {
		const { left, top } = this.view.getBoundingClientRect(), origin = this.getPoint(0, 0);

		return { tick: (clientX - left - origin.x) / this.tickWidth,
			row: (clientY - top - origin.y) / this.rowHeight };
	}

	/**
	 * Returns the node index and tick of the step under the pointer. The index is -1 if there is none.
	 * @param {MouseEvent} event
	 */
	findEvent(event) {
		const position = this.getPointerPosition(event);
		const tick = Math.round(position.tick), row = Math.round(position.row);
		const isHit = getDistance(this.getPoint(tick, row), this.getPoint(position.tick, position.row)) <=
			DIAGRAM_CLICK_RADIUS &&
			this.timeline.ticks[tick]?.steps.some(step => step.node === this.rows[row] && isNodeEvent(step));

		return { node: isHit ? row % this.timeline.header.ids.length : -1, tick };
	}

	/**
	 * Multiplies the zoom by `factor`. The anchor stays in place; by default it is the selected step,
	 * or else the middle of the cursor.
	 * @param {number} factor
	 */
	zoomBy(factor, { tick, row } = { tick: this.past?.tick ?? this.time,
		row: this.past?.node ?? (this.rows.length - 1) / 2 }) {
		const { scrollLeft, scrollTop } = this.container, before = this.getPoint(tick, row);

		this.zoom = Math.max(1, this.zoom * Math.min(factor, DIAGRAM_MAX_TICK_WIDTH / this.tickWidth));
		this.updateLayout();

		const after = this.getPoint(tick, row);

		this.container.scrollTo(scrollLeft + after.x - before.x, scrollTop + after.y - before.y);
		this.drawVisibleLabels();
	}

	/** Redraws the static elements for the current zoom and the size of the container. */
	updateLayout() {
		const { ticks, transmissions, header } = this.timeline;
		// The constants reserve space for the scroll bars.
		const fitRowHeight = (this.container.offsetHeight - DIAGRAM_AXIS_HEIGHT - 24) / this.rows.length;

		this.view.textContent = this.axis.textContent = this.idLabels.textContent = "";
		this.rowHeight = Math.max(fitRowHeight, Math.min(this.zoom * fitRowHeight, DIAGRAM_MAX_ROW_HEIGHT));
		this.height = this.rows.length * this.rowHeight + 8;
		this.labelWidth = this.drawIdLabels();
		this.tickWidth = this.zoom * Math.max(DIAGRAM_MIN_TICK_WIDTH,
			(this.container.offsetWidth - this.labelWidth - 2 * DIAGRAM_MARGIN - 2) / (ticks.length - 0.5));
		for (const element of [this.view, this.axis])
			element.setAttribute("width", `${this.getPoint(ticks.length - 0.5, 0).x + DIAGRAM_MARGIN}`);
		for (const element of [this.view, this.idLabels])
			element.setAttribute("height", `${this.height}`);
		this.drawMarks();
		this.drawAxis();

		const layer = addSvg(this.view, "g", { class: "all-events" });

		this.wires = routeWires(transmissions, header.ids.length, (tick, row) => this.getPoint(tick, row));
		this.rows.forEach((_, row) => this.drawLifeline(layer, row));
		this.drawWires(layer, this.wires);
		this.rows.forEach((_, row) => this.drawRoleChanges(layer, row));
		this.pastLayer = addSvg(this.view, "g", { class: "past" });
		this.wireLabels = addSvg(this.view, "g", { class: "wire-labels" });
		this.overlay = addSvg(this.view, "rect", { class: "overlay", width: "100%", height: "100%" });
		this.cursor = addSvg(this.view, "path", { class: "cursor" });
		this.highlightPast(this.past);
		this.drawCursor();
	}

	/** Staggers the ids over several columns if the rows are too low. Returns the total width. */
	drawIdLabels() {
		const { ids } = this.timeline.header;
		const size = Math.min(20, Math.max(12, this.rowHeight));
		const columns = Math.ceil(size / this.rowHeight);
		const columnWidth = 0.7 * size * Math.max(...ids.map(id => `${id}`.length)) + 4;
		const width = Math.max(48, columns * columnWidth);

		this.idLabels.setAttribute("width", `${width}`);
		this.rows.forEach((id, row) => addSvg(this.idLabels, "text", {
			x: width - 2 - row % columns * columnWidth, y: this.getPoint(0, row).y,
			"font-size": size,
			class: row < ids.length ? "name end" : "end", opacity: row < ids.length ? 1 : 0.6,
		}, `${id}`));
		return width;
	}

	/** @param {number} tick */
	buildVerticalLine(tick) {
		return `M${this.getPoint(tick, 0).x} 0V${this.height}`;
	}

	drawAxis() {
		const { ticks, header } = this.timeline;
		const maxRound = ticks.reduce((round, tick) => Math.max(round, tick.round), 0);
		const stride = [1, 2, 5, 10, 20, 50].find(rounds =>
			rounds * this.tickWidth >= 9 * formatNumber(maxRound).length + 12) ?? 1;
		let nextFreeX = 0, previousText = "";

		ticks.forEach((tick, i) => {
			const text = header.has_rounds ? formatNumber(tick.round) :
				i ? formatTime(tick.time_ns) : "0";
			const { x } = this.getPoint(i, 0), halfWidth = 5 * text.length + 5;
			const isLabelled = tick.round % stride === 0 || tick.round > ticks[i - 1]?.round + 1;

			if (text !== previousText && isLabelled && (!i || x - halfWidth >= nextFreeX)) {
				addSvg(this.axis, "text", { x, y: DIAGRAM_AXIS_HEIGHT - 10, class: "tick" }, text);
				addSvg(this.view, "path", { class: "grid", d: this.buildVerticalLine(i) });
				nextFreeX = x + halfWidth;
			}
			previousText = text;
		});
	}

	/** Marks the start of each attempt and phase, and shades aborted attempts. */
	drawMarks() {
		const { ticks } = this.timeline;
		const abortedAttempts = new Set(ticks.filter(tick => tick.isAborted).map(tick => tick.attempt));
		const hasRetries = abortedAttempts.size > 0 || ticks[ticks.length - 1].attempt > 1;
		/** @type {{tick: number, longText: string, shortText: string, style: string}[]} */
		const marks = [];
		let nextFreeTick = 0;

		ticks.forEach(({ attempt, phase }, tick) => {
			const isNewAttempt = attempt !== ticks[tick - 1]?.attempt;
			const isAborted = abortedAttempts.has(attempt);

			if (isNewAttempt && hasRetries)
				marks.push({
					tick, longText: `attempt ${attempt}${isAborted ? ": aborted" : ""}`,
					shortText: isAborted ? "aborted" : "",
					style: isAborted ? "aborted" : "attempt",
				});
			else if (phase !== null && !isAborted && tick >= nextFreeTick &&
				(isNewAttempt || phase !== ticks[tick - 1].phase))
				marks.push({ tick, longText: `phase ${phase}`, shortText: `${phase}`,
					style: "phase" });
			if (isNewAttempt && hasRetries)
				nextFreeTick = tick + 90 / this.tickWidth; // reserve 90 px for the attempt's label
			if (isNewAttempt && isAborted) {
				const length = ticks.filter(other => other.attempt === attempt).length;

				addSvg(this.view, "rect", {
					class: "aborted-attempt", x: this.getPoint(tick, 0).x,
					width: length * this.tickWidth, height: "100%",
				});
			}
		});
		marks.forEach(({ tick, longText, shortText, style }, i) => {
			const availableWidth =
				((marks[i + 1]?.tick ?? ticks.length) - tick) * this.tickWidth - 6;
			const mark = addSvg(this.axis, "g", { class: `mark ${style}` });

			addSvg(mark, "path", { d: `M${this.getPoint(tick, 0).x} 4v22` });
			addSvg(this.view, "path", { class: "boundary", d: this.buildVerticalLine(tick) });
			addSvg(mark, "text", { x: this.getPoint(tick, 0).x + 5, y: 15 },
				[longText, shortText].find(text => 9.5 * text.length <= availableWidth) ?? "");
		});
	}

	/** @param {number} row @param {number} first @param {number} last */
	buildRowLine(row, first, last) {
		return buildPolyline([this.getPoint(first, row), this.getPoint(last, row)]);
	}

	/**
	 * Draws the roles of the node of `row`, and the periods in which it is partitioned or has a timer.
	 * @param {Element} parent @param {number} row
	 */
	drawLifeline(parent, row) {
		const index = row % this.timeline.header.ids.length, width = Math.min(7, 0.45 * this.rowHeight);

		for (const { value, first, end } of this.partSpans[index].filter(span => span.value))
			addSvg(parent, "rect", {
				class: `part s${value % 6}`, ...this.getPoint(first, row - 0.5),
				width: (end - first) * this.tickWidth, height: this.rowHeight,
			});
		for (const { value, first, end } of this.roleSpans[index])
			addSvg(parent, "path", { class: `lifeline ${value}`, style: `--line-width: ${width}px`,
				d: this.buildRowLine(row, first, end) });
		addSvg(parent, "path", {
			class: "pending-timer", transform: `translate(0 ${-width})`,
			d: this.timerSpans[index].filter(span => span.value)
				.map(({ first, end }) => this.buildRowLine(row, first, end) + `v${width}`).join(""),
		});
	}

	getMarkerRadius() {
		return Math.min(7, 0.3 * this.rowHeight, 0.4 * this.tickWidth);
	}

	/** @param {Element} parent @param {number} row */
	drawRoleChanges(parent, row) {
		const spans = this.roleSpans[row % this.timeline.header.ids.length];

		for (const { value: role, first } of spans.filter(span => span.value !== "idle")) {
			const radius = role === "leader" || role === "crashed" ? 7 : this.getMarkerRadius();

			addSvg(addSvg(parent, "g",
				{ class: `node ${role}`, transform: `translate(${formatPoint(this.getPoint(first, row))})` }),
				"path", { d: buildRoleShape(role, radius) });
		}
	}

	/** @param {Element} parent @param {Wire[]} wires */
	drawWires(parent, wires) {
		const headLength = Math.max(4, Math.min(11, 0.5 * this.tickWidth, 0.5 * this.rowHeight));

		drawWires(parent, wires, this.timeline.styleByType, headLength, 0.8 * this.getMarkerRadius());
	}

	/** Labels only the wires in the scrolled area, because there can be thousands. */
	drawVisibleLabels() {
		const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.container;

		this.wireLabels.textContent = "";
		if (Math.min(this.tickWidth, this.rowHeight) < DIAGRAM_MIN_LABEL_SPACING)
			return;
		drawWireLabels(this.wireLabels, this.wires.filter(({ transmission, middle: { x, y } }) =>
			x >= scrollLeft - 50 && x <= scrollLeft + clientWidth && y >= scrollTop - 50 &&
			y <= scrollTop + clientHeight && (this.past?.transmissions.has(transmission) ?? true)),
		this.timeline.styleByType);
	}

	/** @param {CausalPast | null} past */
	highlightPast(past) {
		const nodeCount = this.timeline.header.ids.length;

		this.past = past;
		this.pastLayer.textContent = "";
		this.view.classList.toggle("has-selection", !!past);
		this.drawVisibleLabels();
		if (!past)
			return;
		this.rows.forEach((_, row) => {
			const span = past.spans.get(row % nodeCount);

			if (span)
				addSvg(this.pastLayer, "path", { class: "span", d: this.buildRowLine(row, span.first, span.last),
					"stroke-width": Math.min(14, 0.7 * this.rowHeight) });
		});
		this.drawWires(this.pastLayer, this.wires.filter(wire => past.transmissions.has(wire.transmission)));
		this.rows.forEach((_, row) => {
			const { x, y } = this.getPoint(past.tick, row);

			if (row % nodeCount === past.node)
				addSvg(this.pastLayer, "circle", { cx: x, cy: y, r: DIAGRAM_CLICK_RADIUS });
		});
	}

	drawCursor() {
		const { x } = this.getPoint(this.time, 0);

		this.overlay.setAttribute("x",
			`${this.time < this.timeline.ticks.length - 0.5 ? x : x + DIAGRAM_MARGIN}`);
		this.cursor.setAttribute("d", this.buildVerticalLine(this.time));
	}

	/** @param {number} time in ticks */
	render(time) {
		const { x } = this.getPoint(time, 0), { scrollLeft, clientWidth } = this.container;

		this.time = time;
		this.drawCursor();
		if (x < scrollLeft || x > scrollLeft + clientWidth - this.labelWidth)
			this.container.scrollLeft = x - clientWidth / 4;
	}
}
