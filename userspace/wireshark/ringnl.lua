-- SPDX-License-Identifier: GPL-2.0-only
-- A Wireshark dissector for ringnl's frames. docs/wire.md has the format.

-- An installed copy may have been loaded already.
for _, name in ipairs(Dissector.list()) do
	if name == "ringnl" then
		return
	end
end

local ringnl = Proto("ringnl", "ringnl leader election")

local ETHERTYPE, MAGIC = 0x88b5, "RN"
local HEADER_LEN, TAG_LEN = 40, 8
local ANNOUNCE = 255
local MAX_MEMBERS, SET_SIZE = 256, 32

local function parse_enum(tokens)
	local names, value = {}, 0
	for word in tokens:gmatch("%S+") do
		names[value], value = word, value + 1
	end
	return names
end

local kinds = parse_enum [[HELLO WELCOME REFUSE ACK MESSAGE ROLL START TALLY PUBLISH VOID REPORT
	KEEPALIVE PROBE RESULT LEASE_REQUEST LEASE_REPLY LEASE_RELEASE LEASE_NOTICE SURVEY EDGE EDGE_PROBE]]
local function is_reliable(kind)
	return kind >= 4 and kind <= 11 or kind == 18 or kind == 19
end
local function is_election(kind)
	return kind >= 4 and kind <= 13 or kind >= 18
end
local classes = parse_enum "election announce receipt"
local initiator_modes = parse_enum "default named random all"
local edge_types = parse_enum "query ping present absent joined"
local request_types = parse_enum "nothing poll claim renew"
local verdicts = parse_enum "granted promised abstains old_token"
local causes = parse_enum [[none late skew slow gave_up restarted silent gone no_memory no_answer
	wrong_key stranger wrong_prev no_prev list_differs unknown_alg duplicate_id too_many_nodes
	no_majority busy has_leader too_long no_initiator too_many_leaders disagreement timeout
	cancelled left graph_changed graph_split]]

-- Each algorithm's messages, in order of type, as "NAME FIELD...". Others are shown by number.
local messages = {
	bully = { "ELECTION", "OK", "COORDINATOR" },
	echo = { "WAVE wave", "REPLY wave capacity id", "ANNOUNCE leader" },
	flood = { "ID id" },
	floodmax = { "ID id" },
	ghs = { "ID id port", "CONNECT level", "INITIATE level low high find", "TEST level low high",
		"ACCEPT", "REJECT", "REPORT low high", "CHANGE_ROOT", "ANNOUNCE leader" },
	hp = { "ENVELOPE id level left" },
	hs = { "OUT id left", "IN id" },
	lasvegas = { "PEBBLE" },
	["lasvegas-async"] = { "BID phase ticket hops clash" },
	lcr = { "ID id" },
	["lcr-async"] = { "ID id" },
	peterson = { "ID id" },
	raft = { "REQUEST_VOTE term", "VOTE term granted", "HEARTBEAT term" },
	ring = { "ELECTION ids", "COORDINATOR ids", "ACK initiator lap" },
	superpeer = { "PUSH left", "TOKEN reach left", "CLAIM id hops" },
	timeslice = { "TOKEN id" },
	varspeeds = { "TOKEN id" },
}

-- Fields. A layout is a list of field names, in which a number is a count of reserved bytes.

local fields, protofields = {}, {}

local function define_field(name, size, protofield, read)
	fields[name] = { size = size, protofield = protofield, read = read }
	protofields[#protofields + 1] = protofield
end

local function define_uint(name, size, label, names, radix)
	local protofield = ProtoField["uint" .. 8 * size]("ringnl." .. name, label, radix or base.DEC, names)
	define_field(name, size, protofield, function(range)
		if size == 8 then
			return tostring(range:uint64())
		end
		return names and names[range:uint()] or range:uint()
	end)
end

local function define_hex(name, size, label)
	define_uint(name, size, label, nil, base.HEX)
end

-- Each variadic argument describes one bit, as { name, mask, label }.
local function define_flags(name, ...)
	define_hex(name, 1, "Flags")
	fields[name].bits = {}
	for i, bit in ipairs { ... } do
		fields[name].bits[i] = ProtoField.bool("ringnl." .. bit[1], bit[3], 8, nil, bit[2])
		protofields[#protofields + 1] = fields[name].bits[i]
	end
end

local function define_typed(name, size, kind, label, read)
	define_field(name, size, ProtoField[kind]("ringnl." .. name, label), read or tostring)
end

define_hex("magic", 2, "Magic")
define_uint("version", 1, "Version")
define_uint("kind", 1, "Kind", kinds)
define_uint("length", 2, "Length")
define_flags("flags", { "ack_now", 1, "Acknowledge immediately" }, { "wrong_key", 2, "Rejected for an invalid tag" },
	{ "for_lease", 4, "The lease waits for this handshake" })
define_uint("leisure", 1, "Reserved")
define_hex("ring", 4, "Hash of the ring's name")
define_uint("seq", 4, "Sequence number")
define_uint("ack", 4, "Acknowledged frames")
define_uint("age_us", 4, "Age (us)")
define_hex("to_cookie", 8, "Receiver's cookie")
define_hex("from_cookie", 8, "Sender's cookie")
define_hex("tag", 8, "Tag")

define_hex("attempt", 8, "Attempt")
define_uint("round", 8, "Round")
define_uint("type", 1, "Type")
define_uint("class", 1, "Class", classes)
define_uint("port", 1, "Sender's port")
define_uint("depth", 4, "Causal depth")
define_uint("arg", 4, "Argument")
define_uint("epoch", 8, "Epoch")
define_uint("held_ns", 8, "Queue delay (ns)")
define_hex("list_hash", 8, "Hash of the member list")
define_typed("alg", 16, "string", "Algorithm", function(range) return range:string():match("^[%w_-]*") end)
define_uint("caller", 4, "Caller")
define_uint("nodes", 4, "Nodes")
define_uint("smallest", 4, "Smallest id")
define_uint("resend_us", 4, "Maximum retransmission timeout (us)")
define_flags("lap.flags", { "lap.lossy", 1, "A link has lost a frame" }, { "lap.recall", 2, "Re-election" },
	{ "lap.local", 4, "Reserved" }, { "lap.graph", 8, "On the members' links" })
define_uint("id", 4, "Id")
define_uint("absent", 1, "Index of an excluded member")
define_uint("seed", 8, "Seed")
define_uint("round_ns", 8, "Round length (ns)")
define_uint("lap_ns", 8, "Traversal time (ns)")
define_uint("lead_ns", 8, "Time until round 1 (ns)")
define_uint("initiators", 4, "Initiators")
define_uint("chosen", 4, "Initiators so far")
define_uint("diameter", 2, "Upper bound on the diameter")
define_uint("starters", 1, "Initiator selection", initiator_modes)
define_uint("election_messages", 8, "Election messages")
define_uint("announce_messages", 8, "Announcements")
define_uint("activity", 8, "Messages sent and received")
define_uint("rounds", 8, "Rounds")
define_typed("in_flight", 4, "int32", "Messages in flight")
define_uint("lap", 4, "Traversal number")
define_uint("leader", 4, "Leader")
define_uint("leaders", 4, "Leader count")
define_uint("largest", 4, "Largest id")
define_flags("tally.flags", { "tally.disagree", 1, "The nodes disagree" })
define_uint("page", 1, "Page of superpeers")
define_uint("superpeer_count", 4, "Superpeers")
define_uint("requested_count", 4, "Requested superpeers")
define_uint("requested_ppm", 4, "Requested superpeers (ppm of the nodes)")
define_uint("max_peers", 4, "Maximum nodes per superpeer")
define_uint("superpeer", 4, "Superpeer of a member")
define_uint("frames", 8, "Frames")
define_uint("election_bits", 8, "Election bits")
define_uint("type_count", 8, "Messages of a type")
define_uint("watch_ns", 8, "Watch interval (ns)")
define_flags("result.flags", { "result.minority", 1, "A minority may elect" },
	{ "result.graph", 2, "On the members' links" })
define_uint("fault.value", 8, "Value")
define_typed("fault.mac", 6, "ether", "MAC address of the detecting node")
define_typed("fault.other_mac", 6, "ether", "MAC address of the other node")
define_uint("fault.id", 4, "Id of the detecting node")
define_uint("fault.other_id", 4, "Id of the other node")
define_uint("cause", 1, "Cause", causes)
define_flags("fault.flags", { "fault.clockwise", 1, "Travels clockwise" }, { "fault.doubt", 2, "Suspected, not yet failed" })
define_uint("visited", 1, "Index of a visited member")
define_uint("via", 1, "Index of the member that reaches it")
define_uint("part", 1, "Part of the graph")
define_uint("edge.type", 1, "Type", edge_types)
define_flags("probe.flags", { "probe.reply", 1, "Reply" }, { "probe.has_leader", 2, "The sender has a leader" },
	{ "probe.in_attempt", 4, "The sender is in an attempt" })

define_hex("lease.nonce", 8, "Nonce")
define_hex("lease.incarnation", 8, "Incarnation")
define_uint("lease.token", 8, "Token")
define_uint("lease.length_ns", 8, "Lease length (ns)")
define_uint("lease.priority", 4, "Priority")
define_flags("lease.flags", { "lease.candidate", 1, "Candidate" }, { "lease.preempts", 2, "Preempts" },
	{ "lease.votes", 4, "Votes" }, { "lease.hopeful", 8, "Contending: no known holder" },
	{ "lease.to_successor", 16, "The receiver is the successor" })
define_uint("lease.ask", 1, "Request type", request_types)
define_uint("lease.successor", 1, "Index of the successor")
define_uint("lease.other_voters", 1, "Other reachable voters")
define_uint("lease.alive", 1, "Index of a live member")
define_uint("lease.candidates", 1, "Index of a candidate")
define_uint("lease.list_differs", 1, "Index of a member with another list")
define_uint("lease.highest_token", 8, "Highest token")
define_uint("lease.wait_us", 4, "Time until the voter can grant (us)")
define_uint("lease.verdict", 1, "Verdict", verdicts)
define_uint("lease.to", 4, "Hand over to")
define_uint("lease.names_one", 1, "A successor is specified")

-- Generated fields, which are derived from other frames.
define_typed("message", 0, "string", "Message")
define_typed("retransmission", 0, "framenum", "Retransmission of frame")
define_typed("counted", 0, "bool", "Counts among the election messages of a result")

ringnl.fields = protofields

local malformed = ProtoExpert.new("ringnl.malformed", "Malformed frame", expert.group.MALFORMED,
	expert.severity.ERROR)
local unknown = ProtoExpert.new("ringnl.unknown", "Unknown version or kind", expert.group.UNDECODED,
	expert.severity.WARN)
ringnl.experts = { malformed, unknown }

local function get_layout_size(layout)
	local size = 0
	for _, name in ipairs(layout) do
		size = size + (fields[name] and fields[name].size or name)
	end
	return size
end

local function add_layout(tree, range, layout, values)
	local offset = 0
	for _, name in ipairs(layout) do
		local field = fields[name]
		if field then
			local bytes = range:range(offset, field.size)
			local item = tree:add(field.protofield, bytes)
			for _, bit in ipairs(field.bits or {}) do
				item:add(bit, bytes)
			end
			values[name] = field.read(bytes)
		end
		offset = offset + (field and field.size or name)
	end
end

local function add_generated_field(tree, name, value)
	tree:add(fields[name].protofield, value):set_generated()
end

-- State from earlier frames. After the first pass, Wireshark dissects frames in any order.

local first_frame_numbers, alg_by_attempt, is_published

function ringnl.init()
	first_frame_numbers, alg_by_attempt, is_published = {}, {}, {}
end

-- Parsers of the variable-length tail of a body. Each returns whether the tail's length is valid.

local function add_be32_array(tree, tail, name, output)
	for offset = 0, tail:len() - 4, 4 do
		tree:add(fields[name].protofield, tail:range(offset, 4))
		table.insert(output or {}, tail:range(offset, 4):uint())
	end
	return tail:len() % 4 == 0
end

local function add_bitmap(tree, set, name)
	for index = 0, 8 * set:len() - 1 do
		local byte = set:range(math.floor(index / 8), 1)
		if byte:bitfield(7 - index % 8, 1) == 1 then
			tree:add(fields[name].protofield, byte, index)
		end
	end
	return true
end

local function add_ids(tree, tail)
	return add_be32_array(tree, tail, "id")
end

local function add_args(tree, tail, values)
	return add_be32_array(tree, tail, "arg", values.args)
end

local function add_assignment(tree, tail, values)
	local layout = { "list_hash", "superpeer_count", "requested_count", "requested_ppm", "max_peers" }
	local size = get_layout_size(layout)
	if tail:len() < size then
		return false
	end
	add_layout(tree, tail, layout, values)
	return tail:len() == size or add_be32_array(tree, tail:range(size), "superpeer")
end

local function add_type_counts(tree, tail, values)
	local counts_len = 8 * #messages.superpeer
	if values.alg == "superpeer" and tail:len() > counts_len then
		return add_type_counts(tree, tail:range(0, counts_len), values) and
			add_assignment(tree, tail:range(counts_len), values)
	end
	for offset = 0, tail:len() - 8, 8 do
		tree:add(fields.type_count.protofield, tail:range(offset, 8))
	end
	return tail:len() % 8 == 0
end

-- Shows the entries of an array by member that differ from the member's own index.
local function add_member_array(tree, array, name)
	for index = 0, array:len() - 1 do
		local entry = array:range(index, 1)
		if entry:uint() ~= index then
			tree:add(fields[name].protofield, entry):prepend_text("Member " .. index .. ": ")
		end
	end
	return true
end

local function add_survey(tree, tail)
	return tail:len() == 2 * MAX_MEMBERS and add_member_array(tree, tail:range(0, MAX_MEMBERS), "part") and
		add_member_array(tree, tail:range(MAX_MEMBERS), "via")
end

local function add_membership(tree, tail, values)
	local alg = alg_by_attempt[values.attempt]
	if values.kind == "ROLL" and values.list_hash ~= "0" and tail:len() == 2 * SET_SIZE + MAX_MEMBERS then
		return add_bitmap(tree, tail:range(0, SET_SIZE), "absent") and
			add_bitmap(tree, tail:range(SET_SIZE, SET_SIZE), "visited") and
			add_member_array(tree, tail:range(2 * SET_SIZE), "via")
	end
	if values.kind == "ROLL" and values.list_hash ~= "0" or
	   values.kind == "TALLY" and (alg == "bully" or alg == "ring" or alg == "raft") then
		return add_bitmap(tree, tail, "absent")
	end
	return add_ids(tree, tail)
end

local function add_membership_view(tree, tail)
	local size = math.floor(tail:len() / 3)
	for i, name in ipairs { "lease.alive", "lease.candidates", "lease.list_differs" } do
		add_bitmap(tree, tail:range((i - 1) * size, size), name)
	end
	return tail:len() % 3 == 0
end

-- Body layouts. In a summary, {name} expands to the value of that field.

local function describe_message(tree, values)
	local alg = alg_by_attempt[values.attempt]
	local description = values.type == ANNOUNCE and "ANNOUNCE leader" or
		(messages[alg] or {})[values.type + 1]
	local tokens, parts = parse_enum(description or "TYPE" .. values.type), {}

	for i, arg in ipairs(values.args) do
		parts[i] = (tokens[i] and tokens[i] .. " " or "") .. arg
	end
	add_generated_field(tree, "message", tokens[0])
	if alg then
		add_generated_field(tree, "alg", alg)
	end
	if values.class == "election" and is_published[values.attempt] and not values.is_retransmission then
		add_generated_field(tree, "counted", true)
	end
	return (alg and alg .. " " or "") .. tokens[0] ..
		(#parts > 0 and "(" .. table.concat(parts, ", ") .. ")" or "") ..
		(values.round ~= "0" and ", round " .. values.round or "")
end

local result = { "epoch", "seed", "watch_ns", "round_ns", "alg", "leader", "nodes", "result.flags", 3 }
local fault = {
	"attempt", "fault.value", 2, "fault.mac", 2, "fault.other_mac", "fault.id", "fault.other_id",
	"cause", "fault.flags", 2,
	summary = "{cause}, found by node {fault.id}",
}
local header = {
	"magic", "version", "kind", "length", "flags", "leisure", "ring", "seq", "ack", "age_us", "to_cookie",
	"from_cookie",
}
local bodies = {
	HELLO = {},
	WELCOME = {},
	REFUSE = {},
	ACK = { summary = "{ack}" },
	MESSAGE = {
		"attempt", "round", "type", "class", "port", 1, "depth",
		tail = add_args, describe = describe_message,
	},
	ROLL = {
		"attempt", "epoch", "held_ns", "list_hash", "alg", "caller", "nodes", "smallest",
		"resend_us", "lap.flags", 3,
		tail = add_membership, summary = "{alg}, called by {caller}, {nodes} so far",
	},
	START = {
		"attempt", "seed", "round_ns", "lap_ns", "lead_ns", "held_ns", "nodes", "initiators",
		"chosen", "starters", "lap.flags", "diameter",
		tail = add_ids, summary = "{nodes} nodes, seed {seed}, round {round_ns} ns",
	},
	TALLY = {
		"attempt", "election_messages", "announce_messages", "activity", "rounds", "in_flight",
		"lap", "leader", "leaders", "largest", "tally.flags", "page", 2,
		tail = add_membership, summary = "lap {lap}, leader {leader}, {election_messages} messages so far",
	},
	PUBLISH = {
		"attempt", "frames", "epoch", "seed", "watch_ns", "round_ns", "alg", "leader", "nodes",
		"result.flags", 3, "election_bits", "depth",
		tail = add_type_counts,
	},
	VOID = fault,
	REPORT = fault,
	KEEPALIVE = { "attempt" },
	PROBE = { "epoch", summary = "epoch {epoch}" },
	RESULT = result,
	SURVEY = { "attempt", tail = add_survey },
	EDGE = { "attempt", "edge.type", 3, summary = "{edge.type}" },
	EDGE_PROBE = { "epoch", "probe.flags", 3, summary = "epoch {epoch}" },
	LEASE_REQUEST = {
		"lease.nonce", "lease.incarnation", "lease.token", "lease.length_ns", "list_hash",
		"lease.priority", "lease.flags", "lease.ask", "lease.successor", "lease.other_voters",
		tail = add_membership_view, summary = "{lease.ask}, token {lease.token}",
	},
	LEASE_REPLY = {
		"lease.nonce", "lease.highest_token", "lease.wait_us", "list_hash", "lease.priority",
		"lease.flags", "lease.verdict",
		summary = "{lease.verdict}",
	},
	LEASE_RELEASE = { "lease.incarnation", "lease.token", "lease.flags", summary = "token {lease.token}" },
	LEASE_NOTICE = { "lease.token", "lease.to", "lease.names_one", summary = "hand over token {lease.token}" },
}
result.summary = "{alg}, leader {leader} of {nodes} nodes"
result.tail = add_assignment
bodies.PUBLISH.summary = result.summary

-- The election bodies that differ in version 1.
local version_1_bodies = {
	MESSAGE = {
		"attempt", "round", "type", "class", "port", 1,
		tail = add_args, describe = describe_message,
	},
	PUBLISH = { summary = result.summary, "attempt", "frames", table.unpack(result) },
}

-- A reliable frame whose cookies and sequence number occurred before is a retransmission.
local function mark_retransmission(tree, pinfo, values)
	local key = table.concat({ values.from_cookie, values.to_cookie, values.seq }, " ")

	first_frame_numbers[key] = first_frame_numbers[key] or pinfo.number
	values.is_retransmission = first_frame_numbers[key] ~= pinfo.number
	if values.is_retransmission then
		add_generated_field(tree, "retransmission", first_frame_numbers[key])
	end
end

-- Returns the summary, or nil if the body has a wrong size.
local function add_body(tree, tvb, values)
	local body = values.version == 1 and version_1_bodies[values.kind] or bodies[values.kind]
	local tail_offset = HEADER_LEN + get_layout_size(body)

	if values.length < tail_offset or values.length > tail_offset and not body.tail then
		return nil
	end
	add_layout(tree, tvb(HEADER_LEN), body, values)
	if values.kind == "ROLL" then
		alg_by_attempt[values.attempt] = values.alg
	elseif values.kind == "PUBLISH" then
		is_published[values.attempt] = true
	end
	if values.length > tail_offset and
	   not body.tail(tree, tvb(tail_offset, values.length - tail_offset), values) then
		return nil
	end
	if body.describe then
		return body.describe(tree, values)
	end
	return values.kind .. (body.summary and " " .. body.summary:gsub("{(.-)}", values) or "")
end

-- Returns the summary, or nil and the expert info of the error.
local function add_frame(tree, tvb, pinfo)
	local values = { args = {} }

	if tvb(2, 1):uint() ~= 1 and tvb(2, 1):uint() ~= 2 then
		return nil, unknown
	end
	if tvb:len() < HEADER_LEN + TAG_LEN then
		return nil, malformed
	end
	add_layout(tree, tvb(), header, values)
	local kind = tvb(3, 1):uint()

	if not bodies[values.kind] or values.version == 2 and not is_election(kind) then
		return nil, unknown
	end
	if values.length + TAG_LEN > tvb:len() then
		return nil, malformed
	end
	if is_reliable(kind) then
		mark_retransmission(tree, pinfo, values)
	end
	local summary = add_body(tree, tvb, values)

	add_layout(tree, tvb(values.length), { "tag" }, values)
	return summary and (values.is_retransmission and "[again] " or "") .. summary, malformed
end

function ringnl.dissector(tvb, pinfo, root)
	-- Other protocols use this experimental EtherType too.
	if tvb:len() < 3 or tvb:raw(0, 2) ~= MAGIC then
		return 0
	end
	local tree = root:add(ringnl, tvb())
	local summary, expert_info = add_frame(tree, tvb, pinfo)

	if not summary then
		tree:add_proto_expert_info(expert_info)
		summary = expert_info == unknown and "[unknown]" or "[malformed]"
	end
	tree:append_text(", " .. summary)
	pinfo.cols.protocol = "ringnl"
	pinfo.cols.info = summary
	return tvb:len()
end

DissectorTable.get("ethertype"):add(ETHERTYPE, ringnl)
