/* run.c: `treadle run` and `treadle check`, which differ in the device's mode and in what a refusal counts as. */
#include "cli/session.h"

static void run_job(cli *call)
{
    loaded_job loaded = {.call = call, .json = call->json};
    load_job(&loaded, call->arguments->operands.items[0], &call->error);
    judge_job(&loaded, json_add_verdict, cJSON_AddArrayToObject(call->json, "expectations"), &call->error);
    unload_job(&loaded);
}

exit_code command_run(cli *call)
{
    run_job(call);
    return failed(&call->error) ? failure_code(&call->error) : findings_code(&call->error, false);
}

exit_code command_check(cli *call)
{
    run_job(call);
    exit_code code = findings_code(&call->error, call->arguments->strict);
    if (code <= EXIT_FOUND)
        print_finding_count(call);
    return code;
}

void print_finding_count(cli *call)
{
    if (call->json)
        return;
    print_new_diagnostics(call);
    size_t count = treadle_report_count(call->error.report);
    fprintf(stderr, "%s\n", count ? counted(call->memory, count, "finding") : "no findings");
}
