/* settings.h: the environment variables through which `treadle exec` speaks to the driver inside the program. */
#ifndef TREADLE_DRIVER_SETTINGS_H
#define TREADLE_DRIVER_SETTINGS_H

#define DRIVER_MANIFEST "treadle_icd.json"

#define DRIVER_CHECK "TREADLE_DRIVER_CHECK"         /* set to 1: run under the checker */
#define DRIVER_RECORD "TREADLE_DRIVER_RECORD"       /* the folder for jobs */
#define DRIVER_TIMEOUT "TREADLE_DRIVER_TIMEOUT_MS"  /* for one dispatch */
#define DRIVER_WAVE_SIZE "TREADLE_DRIVER_WAVE_SIZE" /* the default subgroup size */
/* A folder in which each device keeps a JSON report up to date. Without it, reports go to standard error. */
#define DRIVER_REPORTS "TREADLE_DRIVER_REPORTS"

#endif
