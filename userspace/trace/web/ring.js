// SPDX-License-Identifier: GPL-2.0-only
// The ring view of the replay page: the nodes, on a circle or laid out as a graph, with their states
// and the messages in transit between them. Lengths are in the units of its view box.
"use strict";

const RING_RADIUS = 280;
const RING_MAX_CAPTIONED_NODES = 24;
const RING_MAX_LABELLED_MESSAGES = 64;
const RING_CAPTION_SIZES = [21, 18, 15];
const RING_CAPTION_COLUMNS = 12; // variables share a line up to this length

class RingView {
	/**
	 * @param {Element} parent @param {Timeline} timeline
	 * @param {(node: number, tick: number) => void} selectStep
	 */
	constructor(parent, timeline, selectStep) {
		const { ids } = timeline.header;
		// The layout is constant, so it includes every edge that exists at any time.
		const edges = [...groupBy([getInitialEdges(timeline.header),
			...new Set(timeline.ticks.map(tick => tick.edges))].flat(), getEdgeKey).values()]
			.map(([edge]) => edge);

		this.timeline = timeline;
		this.selectStep = selectStep;
		this.allEdges = edges;
		this.idLength = Math.max(...ids.map(id => String(id).length));
		this.idsFit = this.idLength <= 3;
		// A complete graph is clearest on a circle, where no edge passes through a node.
		this.isCircle = !timeline.header.edges.length || 2 * edges.length === ids.length * (ids.length - 1);
		this.points = this.isCircle ? ids.map((_, index) => this.getCirclePoint(index)) :
			layOutGraph(ids.length, edges, RING_RADIUS);
		this.nodeRadius = Math.max(5, Math.min(32, ...this.points.flatMap((a, i) =>
			this.points.slice(0, i).map(b => (this.isCircle ? 0.39 : 0.34) * getDistance(a, b)))));
		this.nodeBoxes = this.points.map(point =>
			({ ...point, width: 2.2 * this.nodeRadius, height: 2.2 * this.nodeRadius }));

		const [captionSize, captionBoxes] = this.fitCaptions(edges);

		this.captionSize = captionSize;
		this.captionBoxes = captionBoxes;
		this.hasCaptions = this.captionSize > 0;
		this.bounds = this.computeBounds();

		const { x, y, width, height } = this.bounds;
		const view = addSvg(parent, "svg", {
			id: "ring", viewBox: `${x - width / 2} ${y - height / 2} ${width} ${height}`,
			role: "img", "aria-label": "The nodes and their messages",
		});

		this.edges = addSvg(view, "path", { class: "edge", d: buildCircle(RING_RADIUS) });
		this.absentEdges = addSvg(view, "path", { class: "absent-edge" });
		this.tree = addSvg(view, "path", { class: "tree", "stroke-width": Math.max(2.5, this.nodeRadius / 6) });
		this.trails = addSvg(view, "g", { class: "trails" });
		// These hide the edges behind a dimmed node.
		for (const point of this.points)
			addSvg(view, "circle", { class: "backdrop", cx: point.x, cy: point.y, r: 0.85 * this.nodeRadius });
		this.nodes = addSvg(view, "g");
		this.arrows = addSvg(view, "g");
		this.labels = addSvg(view, "g");
		this.shownTick = -1;
		/** @type {CausalPast | null} */
		this.past = null;
	}

	/** @param {number[][]} edges */
	buildEdges(edges) {
		return edges.map(pair => buildPolyline(pair.map(index => this.points[index]))).join("");
	}

	/** @param {number[][]} edges those that currently exist */
	drawEdges(edges) {
		const keys = new Set(edges.map(getEdgeKey));

		if (this.timeline.header.topology !== "graph")
			return;
		this.edges.setAttribute("d", this.buildEdges(edges));
		this.absentEdges.setAttribute("d",
			this.buildEdges(this.allEdges.filter(edge => !keys.has(getEdgeKey(edge)))));
	}

	/**
	 * A fractional `index` lies between two nodes.
	 * @param {number} index
	 */
	getCirclePoint(index) {
		return movePoint({ x: 0, y: 0 },
			2 * Math.PI * index / this.timeline.header.ids.length - Math.PI / 2, RING_RADIUS);
	}

	computeBounds() {
		const radialCaptionWidth = this.hasCaptions || this.idsFit ? 0 : 9 * this.idLength;
		const size = 2 * (RING_RADIUS + 2.5 * this.nodeRadius + radialCaptionWidth + 12);

		return getBounds([{ x: 0, y: 0, width: size, height: size },
			...this.captionBoxes.map(box => ({ ...box, width: box.width + 16 }))]);
	}

	/** @param {number} index @param {NodeState} state @param {number} nowNs */
	formatCaption(index, state, nowNs) {
		const { ids, capacities } = this.timeline.header;
		/** @type {string[]} */
		const variableLines = [];

		for (const text of formatVariables(state)) {
			const last = variableLines[variableLines.length - 1];

			variableLines.push(last && last.length + text.length < RING_CAPTION_COLUMNS ?
				`${variableLines.pop()} ${text}` : text);
		}
		return [
			...this.idsFit ? [] : [{ kind: "id", text: `${ids[index]}` }],
			{ kind: "role", text: getRoleName(state.role) },
			...state.part ? [{ kind: "part-number", text: `part ${state.part}` }] : [],
			...capacities ? [{ kind: "capacity", text: `capacity ${capacities[index]}` }] : [],
			...variableLines.map(text => ({ kind: "variables", text })),
			...getDeadline(state) ? [{ kind: "deadline", text: formatTimer(state, nowNs) }] : [],
		];
	}

	/**
	 * Returns the largest font size at which no captions overlap, and their boxes. The size is 0 if
	 * there is none. A box is larger than most of its texts, so a small overlap is allowed.
	 * @param {number[][]} edges @returns {[number, Box[]]}
	 */
	fitCaptions(edges) {
		for (const size of this.points.length <= RING_MAX_CAPTIONED_NODES ? RING_CAPTION_SIZES : []) {
			const boxes = this.positionCaptions(edges, size);

			if (boxes.every(box => [...boxes, ...this.nodeBoxes].every(other =>
				other === box || getOverlapArea(box, other) < size * size)))
				return [size, boxes];
		}
		return [0, []];
	}

	/**
	 * Reserves a box for the largest caption of each node, where it overlaps least and points outward.
	 * @param {number[][]} edges @param {number} size of the font
	 */
	positionCaptions(edges, size) {
		/** @type {Box[]} */
		const obstacles = [...this.nodeBoxes, ...edges.flatMap(([a, b]) => [1, 2, 3, 4, 5, 6, 7].map(i =>
			({ ...interpolatePoint(this.points[a], this.points[b], i / 8), width: 16, height: 16 })))];

		return this.points.map((point, index) => {
			let lineCount = 0, columnCount = 0;

			for (const state of collectNodeStates(this.timeline.ticks, index)) {
				// No remaining time has a longer text than 999.9 µs.
				const lines = this.formatCaption(index, state, (state.timer_ns ?? 0) - 999900);

				lineCount = Math.max(lineCount, lines.length);
				columnCount = Math.max(columnCount, ...lines.map(line => line.text.length));
			}
			const [{ box }] = [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, 7, -7, 8].map(turn => {
				const box = createBoxBeside(point, Math.atan2(point.y, point.x) + turn * Math.PI / 8,
					1.4 * this.nodeRadius + 4, 0.7 * size * columnCount, (size + 2) * lineCount);

				return { box, cost: obstacles.reduce((sum, other) => sum + getOverlapArea(box, other),
					40 * Math.abs(turn)) };
			}).sort((a, b) => a.cost - b.cost);

			obstacles.push(box);
			return box;
		});
	}

	getTimeNs() {
		return this.timeline.ticks[this.shownTick].time_ns;
	}

	/** @param {number} index @param {NodeState} state */
	drawNode(index, state) {
		const id = String(this.timeline.header.ids[index]), r = this.nodeRadius, { role } = state;
		const node = addSvg(this.nodes, "g", {
			class: `node ${role}`, transform: `translate(${formatPoint(this.points[index])})`,
			"data-id": id, "stroke-width": Math.max(1.5, r / 10),
		});

		node.onpointerdown = () => this.selectStep(index, this.shownTick);
		addSvg(node, "title", {}, `${id}: ${describeState(state, this.getTimeNs())}`);
		if (state.part)
			addSvg(addSvg(node, "g"), "circle", { class: `part s${state.part % 6}`, r: 1.55 * r });
		if (role === "crashed")
			addSvg(node, "circle", { r: 0.95 * r });
		addSvg(node, "path", { d: buildRoleShape(role, r) });
		if (this.idsFit)
			addSvg(node, "text", { "font-size": r * (this.idLength < 3 ? 1.05 : 0.75) }, id);
		if (getDeadline(state))
			drawTimerBadge(node, { x: 0.85 * r, y: -0.85 * r }, Math.max(4, 0.36 * r));
		if (this.hasCaptions)
			this.drawCaption(node, index, state);
		else if (!this.idsFit)
			this.drawRadialId(node, index);
	}

	/**
	 * Aligns the lines with the side of their box that faces the node.
	 * @param {Element} node @param {number} index @param {NodeState} state
	 */
	drawCaption(node, index, state) {
		const box = this.captionBoxes[index], point = this.points[index];
		const lines = this.formatCaption(index, state, this.getTimeNs()), lineHeight = this.captionSize + 2;
		const dx = box.x - point.x, dy = box.y - point.y, slack = (box.height - lines.length * lineHeight) / 2;
		const side = Math.abs(dx) > box.width / 2 ? Math.sign(dx) : 0;
		const y = dy - Math.max(-slack, Math.min(slack, dy));

		lines.forEach(({ kind, text }, line) => addSvg(node, "text", {
			class: `caption ${kind} ${["end", "middle", "start"][side + 1]}`, "font-size": this.captionSize,
			x: dx - side * box.width / 2, y: y + lineHeight * (line - (lines.length - 1) / 2),
		}, text));
	}

	/** @param {Element} node @param {number} index */
	drawRadialId(node, index) {
		const { x, y } = this.points[index], size = Math.min(15, 1.6 * this.nodeRadius);
		const center = movePoint({ x: 0, y: 0 }, Math.atan2(y, x),
			1.5 * this.nodeRadius + 4 + 0.3 * size * this.idLength);

		addSvg(node, "text", {
			class: "caption", "font-size": size,
			transform: `translate(${formatPoint(center)}) rotate(${Math.atan(y / x || 0) * 180 / Math.PI})`,
		}, `${this.timeline.header.ids[index]}`);
	}

	/** @param {NodeState[]} states */
	drawTree(states) {
		this.tree.setAttribute("d", states.map(({ parent }, index) => {
			if (parent < 0)
				return "";
			const from = this.points[index], to = this.points[parent], heading = getHeading(from, to);
			const tip = movePoint(to, heading, -1.45 * this.nodeRadius), size = 0.4 * this.nodeRadius;

			return buildPolyline([from, to]) + buildPolyline(
				[movePoint(tip, heading, -size, size), tip, movePoint(tip, heading, -size, -size)]);
		}).join(""));
	}

	/**
	 * Returns the position of a message. It is offset to the left of its heading, so that opposite
	 * directions do not overlap.
	 * @param {Transmission} transmission @param {number} fraction of the distance @param {number} offset
	 */
	locateMessage({ from, to, step }, fraction, offset) {
		const count = this.points.length, direction = step.clockwise ? 1 : -1;
		/** @param {number} t */
		const getPathPoint = t => {
			if (step.clockwise !== undefined)
				return this.getCirclePoint(from +
					direction * t * ((direction * (to - from) + count) % count || count));
			return from !== to ? interpolatePoint(this.points[from], this.points[to], t) :
				movePoint(this.points[from], 2 * Math.PI * t, 2 * this.nodeRadius);
		};
		const heading = getHeading(getPathPoint(fraction - 0.01), getPathPoint(fraction + 0.01));

		return { ...movePoint(getPathPoint(fraction), heading, 0, offset), heading };
	}

	/**
	 * Draws the arrows of a group side by side. Returns the box and heading of the outermost one.
	 * @param {Transmission[]} messageGroup transmissions with equal positions @param {number} time
	 */
	drawMessageGroup(messageGroup, time) {
		const { sendTick, arrivalTick, delivery, from, to, step: { clockwise } } = messageGroup[0];
		const fraction = Math.min((time - sendTick) / (arrivalTick - sendTick), delivery === "lost" ? 0.5 : 1);
		const size = Math.max(5, Math.min(12, 0.65 * this.nodeRadius));
		const firstOffset = this.hasCaptions || clockwise === undefined ? size : this.nodeRadius + size;
		const laneWidth = Math.min(1.6 * size, 6 * size / messageGroup.length);

		return messageGroup.map((transmission, lane) => {
			const position = this.locateMessage(transmission, fraction, firstOffset + lane * laneWidth);
			const { heading } = position, { type } = transmission.step.message;
			const style = this.timeline.styleByType.get(type) ?? "";
			const arrow = addSvg(this.arrows, "g", {
				class: `arrow ${getTransmissionKind(transmission)}`, style, "stroke-width": size / 4,
			});

			addSvg(arrow, "title", {}, formatMessage(transmission.step.message));
			addSvg(arrow, "path", { class: "line",
				d: buildPolyline([position, movePoint(position, heading, -3.2 * size)]) });
			addSvg(arrow, "path", delivery === "lost" ?
				{ class: "lost", d: buildCross(position, 0.8 * size) } :
				{ class: "head", d: buildArrowhead(movePoint(position, heading, 1.5 * size), heading, 2.2 * size) });
			if (clockwise === undefined && from !== to)
				addSvg(this.trails, "path", { class: "line", style,
					d: buildPolyline([this.points[from], position, this.points[to]]) });
			return { ...position, width: 2 * size, height: 2 * size };
		})[messageGroup.length - 1];
	}

	/**
	 * Draws the label beside `arrow`, unless every candidate position overlaps one of `obstacles`.
	 * @param {Transmission[]} messageGroup @param {Box & {heading: number}} arrow @param {Box[]} obstacles
	 */
	drawLabel(messageGroup, arrow, obstacles) {
		const shown = messageGroup.slice(0, messageGroup.length > 3 ? 2 : 3);
		const lines = [...shown.map(({ step }) => formatMessageLabel(step.message)),
			...messageGroup.length > 3 ? [`${messageGroup.length - 2} more`] : []];
		const width = 12.1 * Math.max(...lines.map(line => line.length)) + 12, height = 23 * lines.length + 4;
		const box = [[-1, 4], [-1, 24], [1, 24], [1, 48]].map(([side, gap]) =>
			createBoxBeside(arrow, arrow.heading + side * Math.PI / 2, arrow.width / 2 + gap, width, height))
			.find(candidate => getOverlapArea(candidate, this.bounds) >= width * height &&
				!obstacles.some(other => getOverlapArea(candidate, other)));
		/** @param {Transmission} transmission */
		const getStyle = ({ step }) => this.timeline.styleByType.get(step.message.type) ?? "";

		if (!box)
			return;
		const label = addSvg(this.labels, "g", {
			class: `label ${getTransmissionKind(shown[0])}`, style: getStyle(shown[0]),
			transform: `translate(${formatPoint(box)})`,
		});

		obstacles.push(box);
		addSvg(label, "rect", { x: -width / 2, y: -height / 2, width, height, rx: 8 });
		lines.forEach((line, i) => addSvg(label, "text",
			{ y: 23 * (i - (lines.length - 1) / 2), style: getStyle(messageGroup[i]) }, line));
	}

	/**
	 * Dims the nodes that have no step in `past`.
	 * @param {CausalPast | null} past
	 */
	highlightPast(past) {
		this.past = past;
		[...this.nodes.children].forEach((node, index) =>
			node.setAttribute("opacity", !past || past.spans.has(index) ? "1" : "0.3"));
	}

	/** @param {number} time in ticks */
	render(time) {
		const tick = Math.floor(time), { ticks, transmissions } = this.timeline;
		const messageGroups = [...groupBy(transmissions.filter(({ sendTick, arrivalTick }) =>
			sendTick <= time && time < arrivalTick), getRouteKey).values()];

		if (tick !== this.shownTick) {
			this.shownTick = tick;
			this.nodes.textContent = "";
			ticks[tick].nodes.forEach((state, index) => this.drawNode(index, state));
			this.drawEdges(ticks[tick].edges);
			this.drawTree(ticks[tick].nodes);
			this.highlightPast(this.past);
		}
		this.trails.textContent = this.arrows.textContent = this.labels.textContent = "";

		const arrows = messageGroups.map(group => this.drawMessageGroup(group, time));
		const obstacles = [...this.nodeBoxes, ...this.captionBoxes, ...arrows];

		if (messageGroups.length <= RING_MAX_LABELLED_MESSAGES)
			messageGroups.forEach((group, i) => this.drawLabel(group, arrows[i], obstacles));
	}
}
