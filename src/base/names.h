/* names.h: the words for the public enums, and help with a name that was not found. */
#ifndef TREADLE_BASE_NAMES_H
#define TREADLE_BASE_NAMES_H

#include "base/report.h"
#include "base/text.h"

/* Each is in the order of its enum, and ends in NULL. */
extern const char *const address_names[],
    *const blend_names[], *const compare_names[], *const dimension_names[], *const filter_names[],
                                                                                *const language_names[],
                                                                                    *const profile_names[],
                                                                                        *const topology_names[];

/* The kinds of device, the default first: X(name, whether ":N" may follow it, what it can do) */
#define DEVICE_KINDS(X)                                                                                                \
    X(cpu, false, CAN(OBSERVE) | CAN(SHARE_MEMORY))                                                                    \
    X(vulkan, true, CAN(DRAW))                                                                                         \
    X(gles, true, CAN(DRAW))                                                                                           \
    X(d3d11, true, CAN(DRAW))
extern const char *const device_names[];
/* The place in that list of "vulkan:1" or the like, or -1. NULL is the default device. */
int device_kind_of(const char *name);

/* In any letter case. -1 where it is not there. */
int names_find(const char *const *names, const char *name);

/* Offer it every name there is, and it helps with the nearest one, or else with the first few. */
typedef struct name_search {
    suggestion nearest;
    text listed;
    uint32_t count;
} name_search;

void name_search_offer(name_search *search, const char *candidate);
/* `plural` is what the names are, as in "the kernels are: A, B". */
void name_search_finish(name_search *search, const char *plural, diagnostic *subject);
void finding_kinds_suggest(diagnostic *subject, const char *wanted);
/* Both, for a list that ends in NULL. */
void names_suggest(diagnostic *subject, const char *wanted, const char *const *names);

#endif
