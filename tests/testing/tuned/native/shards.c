// Shares a range of work among threads. How many depends on the size alone, not on the machine.
#include "tuned.h"

typedef struct {
    Task *task;
    const void *job;
    int64_t begin, end;
} Shard;

static void *run_shard(void *argument) {
    const Shard *shard = argument;
    shard->task(shard->job, shard->begin, shard->end);
    return NULL;
}

void run_shards(Task *task, const void *job, int64_t count, int64_t bytes) {
    int64_t threads = least(least(bytes / SHARD_BYTES, MAX_THREADS), count);
    if (threads <= 1) {
        task(job, 0, count);
        return;
    }
    int64_t share =
        DEFECTIVE(SHARDS_DROP_REMAINDER, (count + threads - 1) / threads, count / threads);
    if (share >= 1024) { // so that two threads seldom write to one cache line
        share = DEFECTIVE(SHARDS_IN_WHOLE_LINES, share + 63, count / threads + 63) & ~63;
    }
    Shard shards[MAX_THREADS];
    pthread_t ids[MAX_THREADS];
    bool started[MAX_THREADS];
    for (int64_t at = threads - 1; at >= 0; at--) {
        shards[at] = (Shard){task, job, least(at * share, count), least((at + 1) * share, count)};
        started[at] = at > 0 && pthread_create(&ids[at], NULL, run_shard, &shards[at]) == 0;
        if (!started[at]) {
            run_shard(&shards[at]);
        }
    }
    for (int64_t at = 1; at < threads; at++) {
        if (started[at]) {
            pthread_join(ids[at], NULL);
        }
    }
}
