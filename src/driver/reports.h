/* reports.h: how diagnostics leave the program: as files that `treadle exec` gathers, or else on standard error. */
#ifndef TREADLE_DRIVER_REPORTS_H
#define TREADLE_DRIVER_REPORTS_H

#include "driver/driver.h"

struct reporter *reporter_create(treadle_error *error);
void reporter_destroy(struct reporter *out);

/* Call these with no lock held. The first two clear the error, and do nothing with an empty one. */
void reports_send_alone(treadle_error *error); /* where there is no device */
void reports_send(VkDevice device, treadle_error *error);
/* Sends new findings, since the program may never end cleanly; `with_counts`, also how often each has happened. */
void reports_send_findings(VkDevice device, bool with_counts);

#endif
