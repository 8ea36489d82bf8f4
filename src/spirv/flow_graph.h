/* flow_graph.h: a kernel's blocks and the ways between them, for coverage. Only some edges are counted as it runs;
 * the rest follow, since every thread that enters a block leaves it. */
#ifndef TREADLE_SPIRV_FLOW_GRAPH_H
#define TREADLE_SPIRV_FLOW_GRAPH_H

#include "spirv/program.h"

typedef struct flow_place {
    const char *path; /* NULL where the module names no line */
    uint32_t line, column;
} flow_place;

/* Counters are numbered from 1. */
typedef struct flow_edge {
    uint32_t from, to;     /* blocks */
    uint32_t counter;      /* without one, it takes all of its block's threads */
    uint32_t less_counter; /* but for these */
} flow_edge;

/* An if, a loop's test or a switch. An if's first edge is the true one. */
typedef struct flow_branch {
    flow_place place;
    uint32_t first_edge, edge_count;
} flow_branch;

typedef struct flow_line {
    flow_place place;
    uint32_t block;
    bool only_jumps; /* compilers also give such an instruction the line of whatever came before */
} flow_line;

typedef struct flow_function {
    const char *name;
    flow_place place; /* of its first code */
    uint32_t block;
    ARRAY(flow_line) lines;
    ARRAY(flow_branch) branches;
} flow_function;

typedef struct flow_graph {
    ARRAY(flow_function) functions;
    ARRAY(flow_edge) edges; /* calls too */
    uint32_t block_count, entry_block, counter_count;
    map counters;
} flow_graph;

/* Under arena_protect. The graph keeps nothing of the kernel's. */
flow_graph *flow_graph_create(arena *memory, const program_kernel *kernel, treadle_error *error);
/* By the ids of two labels; 0 where that edge is not counted. */
uint32_t flow_graph_counter(const flow_graph *graph, uint32_t from, uint32_t to);
/* Fills the zeroed `blocks` and `edges` with how many threads passed. `counts[0]` is how many started. */
void flow_graph_solve(const flow_graph *graph, const uint64_t *counts, uint64_t *blocks, uint64_t *edges);

#endif
