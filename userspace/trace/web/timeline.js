// SPDX-License-Identifier: GPL-2.0-only
// Converts a trace into the timeline of the replay page. A tick is a run of consecutive steps that
// can be drawn as simultaneous. Every message takes at least one tick, and idle time takes none.
"use strict";

/**
 * The lines of a trace, as docs/simulator.md describes them.
 * @typedef {{alg: string, summary: string, topology: string, has_rounds: boolean, seed: number,
 *	ids: number[], edges: number[][], capacities?: number[], ring?: string, source: string,
 *	theory?: {kind: string, messages: number}, worst_case?: number}} Header
 * @typedef {{type: string, class: string, fields: Record<string, number | number[]>}} Message
 * @typedef {Record<string, number | string | null>} Variables
 * @typedef {{step: string, time_ns: number, node: number, attempt?: number, round?: number,
 *	peer: number, clockwise?: boolean, role: string, phase: number, leader: number, text: string,
 *	message: Message, variables: Variables, timer_round?: number, timer_ns?: number,
 *	part: number}} Step
 * @typedef {{step: string, time_ns: number, text: string, leader?: number, superpeers?: number[],
 *	final_leader?: number, final_leaders?: number[], final_superpeers?: number[],
 *	leader_history?: {time_ns: number, leaders: number[]}[],
 *	election_messages: number, announce_messages: number}} Outcome
 *
 * The tool appends this line to a page that has only the first steps.
 * @typedef {{shown_steps: number, total_steps: number}} Truncation
 *
 * One transmission of a message between two node indexes. It is "missed" if the receiver had
 * crashed or the attempt had ended, and "pending" if a truncated trace ends before its arrival.
 * @typedef {{step: Step, from: number, to: number, sendTick: number, arrivalTick: number,
 *	delivery: "received" | "lost" | "missed" | "pending"}} Transmission
 * @typedef {{role: string, parent: number, variables: Variables, timer_round?: number,
 *	timer_ns?: number, attempt: number, part: number}} NodeState
 *
 * The steps of a tick, and the election's state after them. Edges are pairs of node indexes.
 * @typedef {{steps: Step[], time_ns: number, attempt: number, isAborted: boolean, round: number,
 *	phase: number | null, sent: Record<string, number>, nodes: NodeState[], edges: number[][]}} Tick
 * @typedef {{header: Header, outcome: Outcome, truncation?: Truncation, ticks: Tick[],
 *	transmissions: Transmission[], transmissionByReceipt: Map<Step, Transmission>,
 *	styleByType: Map<string, string>}} Timeline
 */

// These belong to the callback that an earlier step began, although a kernel gives them later times.
const CONTINUING_STEPS = ["send", "role", "phase", "parent", "decide", "state"];

/** @type {NodeState} */
const IDLE_NODE = { role: "idle", parent: -1, variables: {}, attempt: 0, part: 0 };

/**
 * Transmissions with equal keys have equal positions at all times.
 * @param {Transmission} transmission
 */
function getRouteKey({ from, to, step, sendTick, arrivalTick, delivery }) {
	return [from, to, step.clockwise, sendTick, arrivalTick, delivery === "lost"].join();
}

/**
 * Returns the distinct states of the node at `index`, or of all nodes.
 * @param {Tick[]} ticks @param {number} [index]
 */
function collectNodeStates(ticks, index) {
	/** @type {Set<NodeState>} */
	const states = new Set();

	for (const { nodes } of ticks)
		(index === undefined ? nodes : [nodes[index]]).forEach(state => states.add(state));
	return states;
}

/**
 * Maps each "receive" or "lose" step to its "send". Links are FIFO, so receipts match sends in
 * order.
 * @param {Step[]} steps
 */
function matchMessages(steps) {
	/** @type {Map<string, Step[]>} */
	const pendingSends = new Map();
	/** @type {Map<Step, Step>} */
	const sendByStep = new Map();

	for (const step of steps.filter(step => step.message)) {
		const endpoints = step.step === "receive" ? [step.peer, step.node] : [step.node, step.peer];
		const link = [step.attempt, step.clockwise, ...endpoints].join();
		const queue = pendingSends.get(link) ?? [];
		const send = step.step === "receive" ? queue.shift() : step.step === "lose" &&
			queue.find(sent => JSON.stringify(sent.message) === JSON.stringify(step.message));

		pendingSends.set(link, queue);
		if (step.step === "send")
			queue.push(step);
		if (send)
			sendByStep.set(step, send);
	}
	return sendByStep;
}

/** @param {Map<Step, Step>} sendByStep */
function getMedianLatencyNs(sendByStep) {
	const times = [...sendByStep].filter(([step]) => step.step === "receive")
		.map(([step, send]) => step.time_ns - send.time_ns).sort((a, b) => a - b);

	return Math.max(1, times[times.length >> 1] ?? 1);
}

/** @param {Step[]} steps @param {Map<Step, Step>} sendByStep */
function assignTicks(steps, sendByStep) {
	const latencyNs = getMedianLatencyNs(sendByStep);
	/** @type {Map<Step | undefined, number>} */
	const tickByStep = new Map();
	let tick = 0, startTimeNs = 0, round = 0, attempt = 1;

	for (const step of steps) {
		const opensAttempt = (step.attempt ?? 0) > attempt;
		const opensRound = step.step === "round" && step.attempt === attempt &&
			(step.round ?? 0) > round;
		const isSentThisTick = step.step === "receive" && tickByStep.get(sendByStep.get(step)) === tick;
		const isLater = step.time_ns - startTimeNs >= (step.attempt ? latencyNs : 1) &&
			!CONTINUING_STEPS.includes(step.step);

		if (opensAttempt || opensRound || isSentThisTick || isLater) {
			tick++;
			startTimeNs = step.time_ns;
		}
		if (opensAttempt)
			[attempt, round] = [step.attempt ?? 0, 0];
		if (opensRound)
			round = step.round ?? 0;
		tickByStep.set(step, tick);
	}
	return tickByStep;
}

/**
 * Adds a "resign" step wherever a leader discards its result, which happens outside any attempt.
 * @param {Step[]} steps @param {Outcome} outcome @returns {Step[]}
 */
function insertResignations(steps, { leader_history: history = [] }) {
	/** @param {number} node @param {number} timeNs */
	const isShownAsLeader = (node, timeNs) => steps.filter(step => step.node === node &&
		step.time_ns <= timeNs && ["role", "begin", "crash", "restart"].includes(step.step))
		.pop()?.role === "leader";
	const resignations = history.flatMap(({ time_ns, leaders }, i) => (history[i - 1]?.leaders ?? [])
		.filter(node => !leaders.includes(node) && isShownAsLeader(node, time_ns))
		.map(node => /** @type {Step} */ ({ step: "resign", time_ns, node })));

	return [...steps, ...resignations].sort((a, b) => a.time_ns - b.time_ns);
}

/** @param {Header} header */
function getInitialEdges({ ids, edges, topology }) {
	if (edges.length)
		return edges.map(pair => pair.map(id => ids.indexOf(id)));
	return topology === "graph" ? ids.map((_, index) => [index, (index + 1) % ids.length]) : [];
}

/** @param {number[]} edge */
function getEdgeKey([a, b]) {
	return `${Math.min(a, b)}-${Math.max(a, b)}`;
}

/**
 * Returns the state of a node after its `step`.
 * @param {NodeState} node @param {Step} step @param {number} peer its index @returns {NodeState}
 */
function reduceNodeState(node, step, peer) {
	const { part, attempt } = node;

	if (step.attempt && step.attempt < attempt)
		return node;
	switch (step.step) {
	case "begin":
	case "restart":
	case "resign":
		return { ...IDLE_NODE, part, attempt: step.attempt ?? attempt };
	case "crash":
		return { ...IDLE_NODE, part, attempt, role: "crashed" };
	case "partition":
	case "heal":
		return { ...node, part: step.part ?? 0 };
	case "state":
		return { ...node, variables: step.variables, timer_round: step.timer_round, timer_ns: step.timer_ns };
	case "timer":
		return { ...node, timer_ns: undefined };
	case "role":
		return { ...node, role: step.role };
	case "parent":
		return { ...node, parent: peer };
	default:
		return node;
	}
}

/**
 * Resets the counters, and the live nodes of `part`. Other parts may be running their own attempts.
 * @param {Tick} tick @param {number} attempt @param {number} part
 */
function openAttempt(tick, attempt, part) {
	Object.assign(tick, { attempt, isAborted: false, round: 0, phase: null, sent: {} });
	tick.nodes = tick.nodes.map(node =>
		node.role === "crashed" || node.part !== part ? node : { ...IDLE_NODE, part, attempt });
}

/** @param {Tick} tick @param {Step} step @param {Map<number, number>} indexById */
function applyStep(tick, step, indexById) {
	const index = indexById.get(step.node) ?? 0, peer = indexById.get(step.peer) ?? -1;

	tick.steps.push(step);
	tick.time_ns = step.time_ns;
	if (step.attempt && step.attempt > tick.attempt)
		openAttempt(tick, step.attempt, tick.nodes[index].part);
	tick.nodes[index] = reduceNodeState(tick.nodes[index], step, peer);
	if (step.step === "add_edge")
		tick.edges = [...tick.edges, [index, peer]];
	else if (step.step === "remove_edge")
		tick.edges = tick.edges.filter(edge => getEdgeKey(edge) !== getEdgeKey([index, peer]));
	if (step.attempt !== tick.attempt)
		return;
	if (step.step === "send")
		tick.sent[step.message.class] = (tick.sent[step.message.class] ?? 0) + 1;
	else if (step.step === "round")
		tick.round = Math.max(tick.round, step.round ?? 0);
	else if (step.step === "phase")
		tick.phase = Math.max(tick.phase ?? 0, step.phase);
	else if (step.step === "void")
		tick.isAborted = true;
}

/** @param {Transmission[]} transmissions @param {Tick} lastTick of a truncated trace */
function markPendingTransmissions(transmissions, { attempt, nodes }) {
	for (const transmission of transmissions) {
		if (transmission.delivery === "missed" && transmission.step.attempt === attempt &&
			nodes[transmission.to].role !== "crashed")
			transmission.delivery = "pending";
	}
}

/** @param {any[]} lines the header, the steps and the outcome @returns {Timeline} */
function buildTimeline(lines) {
	/** @type {Header} */
	const header = lines[0];
	/** @type {Truncation | undefined} */
	const truncation = lines[lines.length - 1].step === "truncation" ? lines.pop() : undefined;
	/** @type {Outcome} */
	const outcome = lines[lines.length - 1];
	const steps = truncation ? lines.slice(1, -1) : insertResignations(lines.slice(1, -1), outcome);
	const indexById = new Map(header.ids.map((id, index) => [id, index]));
	const sendByStep = matchMessages(steps), tickByStep = assignTicks(steps, sendByStep);
	/** @type {Tick[]} */
	const ticks = [{
		steps: [], time_ns: 0, attempt: 1, isAborted: false, round: 0, phase: null, sent: {},
		nodes: header.ids.map(() => IDLE_NODE), edges: getInitialEdges(header),
	}];
	/** @type {Map<Step | undefined, Transmission>} */
	const transmissions = new Map();
	/** @type {Set<Transmission>} */
	const retransmitted = new Set();
	/** @type {Map<Step, Transmission>} */
	const transmissionByReceipt = new Map();

	function appendTick() {
		const last = ticks[ticks.length - 1];

		ticks.push({ ...last, steps: [], sent: { ...last.sent }, nodes: [...last.nodes] });
	}

	for (const step of steps) {
		const tickIndex = tickByStep.get(step) ?? 0;
		const transmission = transmissions.get(sendByStep.get(step));

		if (tickIndex === ticks.length)
			appendTick();
		applyStep(ticks[tickIndex], step, indexById);
		if (step.step === "send" || step.step === "lose")
			transmissions.set(step, {
				step, from: indexById.get(step.node) ?? 0, to: indexById.get(step.peer) ?? 0,
				sendTick: tickIndex, arrivalTick: tickIndex + 1,
				delivery: step.step === "lose" ? "lost" : "missed",
			});
		if (transmission && step.step === "lose")
			retransmitted.add(transmission);
		if (transmission && step.step === "receive")
			transmissionByReceipt.set(step, Object.assign(transmission, {
				delivery: "received", arrivalTick: tickIndex,
				sendTick: retransmitted.has(transmission) ? tickIndex - 1 : transmission.sendTick,
			}));
	}
	const visible = [...transmissions.values()].filter(transmission =>
		transmission.delivery !== "missed" || !retransmitted.has(transmission));

	if (visible.some(transmission => transmission.arrivalTick === ticks.length))
		appendTick();
	if (truncation)
		markPendingTransmissions(visible, ticks[ticks.length - 1]);
	return {
		header, outcome, truncation, ticks, transmissions: visible,
		transmissionByReceipt, styleByType: assignMessageStyles(visible),
	};
}
