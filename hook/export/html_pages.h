/* The files of hook/export/page, with their style sheets and scripts inlined by the build. */
#pragma once

extern const char rvp_report_html[], rvp_diff_html[], rvp_cycles_js[], rvp_causes_js[],
    rvp_cause_changes_js[];
