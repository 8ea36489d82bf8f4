/* pool.h: threads that help the caller with one task at a time. They spin briefly between tasks, and then sleep. */
#ifndef TREADLE_BASE_POOL_H
#define TREADLE_BASE_POOL_H

#include <stdint.h>

typedef struct pool pool;
typedef void pool_task(void *context, uint32_t helper);

/* NULL where memory runs out. It may have fewer threads than were asked for. */
pool *pool_create(uint32_t helper_count);
void pool_destroy(pool *helpers);

/* Each helper that turns up before pool_close runs the task, once at a time. None has to. */
void pool_open(pool *helpers, pool_task *task, void *context);
/* Waits for those that started. */
void pool_close(pool *helpers);

/* 0 for NULL. */
uint32_t pool_helper_count(const pool *helpers);
/* Has the task run by the pool's one helper, and waits. */
void pool_hand_over(pool *helpers, pool_task *task, void *context);

#endif
