/* access.h: one batch's access to memory, once its addresses are LLVM values. */
#ifndef TREADLE_CPU_CODEGEN_ACCESS_H
#define TREADLE_CPU_CODEGEN_ACCESS_H

#include "cpu/codegen/emitter.h"

/* A lane's word k is at base + index * stride + offset + words[k].byte. */
typedef struct access {
    const ir_access_plan *plan;
    const ir_memory *memory;
    uint32_t lanes, stride, unit;
    bool is_inside; /* a test has just shown that the whole batch is */
    value base, count;
    value index;       /* as `facts` says: a scalar for lane 0, or a vector */
    ir_facts facts;    /* of the index */
    value *run_starts; /* where `index` is a vector with runs, each one's first lane as a scalar */
    value offset;      /* NULL, or the part that is not constant, which is within the element */
    value enable;      /* NULL, a scalar or a mask */
    value mask;
    uint32_t word_count;
    const ir_word *words;
    value values[IR_MAX_ACCESS_WORDS]; /* vectors of words: what is to be stored, or what was loaded */
} access;

static inline bool may_be_polled(const access *a)
{
    return a->memory->is_coherent || (a->memory->is_written && !ir_is_fixed(a->memory));
}

/* access.c */
access resolve_access(emitter *e, const ir_access_plan *plan);
value index_vector(const emitter *e, const access *a);
access take_lanes(const emitter *e, const access *a, uint32_t first, uint32_t count);
void access_in_parts(const emitter *e, access *a, uint32_t lanes, void (*make_part)(const emitter *, access *));
/* Where element index + delta exists and the access is enabled; NULL where that always holds. */
value is_valid(const emitter *e, const access *a, uint32_t delta);
value element_offsets(const emitter *e, const access *a); /* from `base`, in bytes */

/* choices.c. Calls `make`, which gives `result_count` values, for each resource that some lane chooses. */
typedef void access_maker(emitter *e, const ir_node *node, value *results);
void make_for_each_choice(emitter *e, const ir_node *node, access_maker *make, value *results, uint32_t result_count);

/* atomics.c: one operation on an integer of either width, which gives the old one. */
value update_number(const emitter *e, ir_atomic kind, bool is_locked, value address, value x, value comparand);

/* sized_atomics.c */
access_maker make_sized_atomic;

/* dense.c: for an affine index. */
void load_dense(const emitter *e, access *a);
void store_dense(const emitter *e, access *a);
void prefetch_ahead(const emitter *e, const access *a, value address, uint32_t size_bytes);

/* scattered.c: for any index. The compact forms are slower, and less code. */
void gather(const emitter *e, access *a);
void gather_compactly(const emitter *e, access *a);
void scatter(const emitter *e, access *a);
void scatter_anywhere(const emitter *e, access *a);
void permute_table(const emitter *e, access *a);

/* shuffled.c */
void load_shuffled(const emitter *e, access *a);
void store_shuffled(const emitter *e, access *a);

/* queues.c */
void store_pushed(emitter *e, access *a);
/* Stores the lanes that are on from word `place` of an array, and returns the place after them. See confine. */
value pack_lanes(emitter *e, value x, value mask, value words, value place, uint64_t part);

/* logs.c */
void log_atomic(emitter *e, const access *a, value offsets, value mask);

/* locals.c */
void load_local(const emitter *e, access *a);
void store_local(const emitter *e, access *a);

#endif
