// SPDX-License-Identifier: GPL-2.0-only

#include "command.h"
#include "output/fault.h"
#include "output/report.h"
#include "util/file.h"
#include "trace/html.h"
#include "output/output.h"
#include "record/election_trace.h"
#include "replay.h"

static struct outputs {
	const char *html_path;
	const char *pcap_path;
} outputs;

static void print_trace(const struct ringnl_election_trace *trace,
			struct ringnl_trace_writer *writer)
{
	enum ringnl_cause cause = trace->outcome.fault.cause;

	ringnl_election_trace_write(trace, &writer->recorder);
	if (!writer->is_json)
		putchar('\n');
	ringnl_out_open_object(nullptr);
	ringnl_trace_mark_last_line(!cause, trace->end_time_ns);
	if (cause) {
		ringnl_emit_string("cause", nullptr, ringnl_get_cause_name(cause));
		ringnl_emit_string("text", "failed", ringnl_describe_abort(cause));
	} else {
		ringnl_print_outcome(&trace->outcome, &trace->assignment);
		ringnl_emit_assignment("assignment", "superpeer", &trace->assignment);
	}
	ringnl_out_close();
}

static const char *write_page(const struct ringnl_election_trace *trace, const char *path)
{
	const char *error = ringnl_html_check_node_count(trace->header.node_count);
	struct ringnl_html html;

	if (error)
		return error;
	ringnl_html_begin(&html);
	print_trace(trace, &html.writer);
	return ringnl_html_save(&html, RINGNL_PAGE_REPLAY, path);
}

const char *ringnl_replay_election(const struct ringnl_recording *recording, const char *ring,
				   u64 call_id, const char *html_path, bool is_json)
{
	struct ringnl_trace_writer writer = ringnl_trace_writer_create(is_json);
	static struct ringnl_election_trace trace;
	const char *error = ringnl_election_trace_find(&trace, recording, ring, call_id);

	if (!error && trace.match_count > 1)
		ringnl_print_warning("this is the last of the recording's %u elections",
				     trace.match_count);
	if (!error && html_path)
		error = write_page(&trace, html_path);
	else if (!error)
		print_trace(&trace, &writer);
	ringnl_trace_writer_free(&writer);
	ringnl_election_trace_free(&trace);
	return error;
}

static const char *read_file(struct ringnl_recording *recording, const char *path)
{
	FILE *file = fopen(path, "re");
	const char *error = file ? ringnl_recording_read(recording, file) : ringnl_sprintf("%m");

	if (file)
		fclose(file);
	return error ? ringnl_sprintf("cannot read '%s': %s", path, error) : nullptr;
}

static const char *write_pcap(const struct ringnl_recording *recording)
{
	FILE *file;
	const char *error = ringnl_file_create(outputs.pcap_path, &file);

	if (error)
		return error;
	ringnl_recording_write_pcap(recording, file);
	return ringnl_file_finish(outputs.pcap_path, file);
}

static enum ringnl_exit run_replay(const struct ringnl_args *args)
{
	struct ringnl_recording recording = {};
	const char *error = nullptr;

	for (u32 i = 0; i < args->operand_count && !error; i++)
		error = read_file(&recording, args->operands[i]);
	if (!error)
		ringnl_recording_merge(&recording);
	if (!error && outputs.pcap_path)
		error = write_pcap(&recording);
	if (!error && (outputs.html_path || !outputs.pcap_path))
		error = ringnl_replay_election(&recording,
					       args->has_ring_option ? args->ring : nullptr, 0,
					       outputs.html_path, args->is_json);
	ringnl_recording_free(&recording);
	return error ? ringnl_report_error("%s", error) : RINGNL_EXIT_DONE;
}

/* Protects the first recording in `replay --html *.rec`, where the output path is missing. */
static const char *validate_output_path(const char *path)
{
	if (path && ringnl_is_recording(path))
		return ringnl_sprintf("the recording '%s' would be overwritten", path);
	return nullptr;
}

static const char *validate_paths(const struct ringnl_args *args)
{
	const char *error = validate_output_path(outputs.html_path)	    ?:
				    validate_output_path(outputs.pcap_path) ?:
				    ringnl_check_distinct_outputs(outputs.html_path,
								  outputs.pcap_path);

	if (error)
		return error;
	for (u32 i = 0; i < args->operand_count; i++) {
		const char *path = args->operands[i];

		for (u32 earlier = 0; earlier < i; earlier++) {
			if (ringnl_is_same_file(args->operands[earlier], path))
				return ringnl_sprintf("the recording '%s' is listed twice", path);
		}
	}
	return nullptr;
}

static const struct ringnl_option options[] = {
	{ "html", "FILE", "write a page that replays the election", ringnl_set_output_file,
	  offsetof(struct outputs, html_path) },
	{ "pcap", "FILE", "write every frame that was sent, for Wireshark", ringnl_set_output_file,
	  offsetof(struct outputs, pcap_path) },
	{}
};

const struct ringnl_command ringnl_replay_command = {
	.name = "replay",
	.summary = "show a recorded election as a trace, a page or a capture",
	.usage = "ringnl replay [--html FILE] [--pcap FILE] RECORDING...",
	.description =
		"Merges the files that 'ringnl record' wrote on each host, whose clocks need not\n"
		"agree. Without --html or --pcap it prints the last election, as sim --trace does.",
	.example = "ringnl replay --html election.html host1.rec host2.rec host3.rec",
	.groups = { { options, &outputs } },
	.operand = "RECORDING",
	.repeats_operand = true,
	.validate = validate_paths,
	.run = run_replay,
};
