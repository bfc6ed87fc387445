#include "host/chains/task.h"

enum { MICROSECONDS_BETWEEN_REPORTS = 150000 };

struct Task {
    Device *device;
    TaskFunction *function;
    void *context;
    GThread *thread; // NULL once it is joined.
    GAsyncQueue *ended;
    kc_status status;
    kc_error error;
};

static void *work(void *pointer) {
    Task *task = pointer;
    task->status = task->function(task->context, &task->error);
    g_async_queue_push(task->ended, task);
    return NULL;
}

static void cancel(Task *task) {
    device_set_cancelled(task->device, true);
    g_thread_join(g_steal_pointer(&task->thread));
    device_set_cancelled(task->device, false);
}

static void task_end(void *pointer) {
    Task *task = pointer;
    if (task->thread)
        cancel(task);
    g_async_queue_unref(task->ended);
    device_unref(task->device);
}

Task *task_start(Arena *arena, Device *device, TaskFunction *function, void *context) {
    Task *task = ARENA_NEW(arena, Task, 1);
    *task = (Task){device_ref(device), function, context, .ended = g_async_queue_new()};
    task->thread = g_thread_try_new("kilochain task", work, task, NULL);
    if (!task->thread)
        task->status = FAIL(&task->error, KC_FAILED, "out of memory or threads: cannot start one");
    return arena_adopt(arena, task, task_end);
}

kc_status task_wait(Task *task, const kc_progress *progress, const char *phase, double done,
                    kc_error *error) {
    while (task->thread) {
        if (g_async_queue_timeout_pop(task->ended, MICROSECONDS_BETWEEN_REPORTS)) {
            g_thread_join(g_steal_pointer(&task->thread));
        } else if (progress_report(progress, phase, done, error) != KC_OK) {
            cancel(task);
            task->status = KC_INTERRUPTED;
            task->error = *error;
        }
    }
    if (task->status != KC_OK)
        *error = task->error;
    return task->status;
}

typedef struct {
    Device *device;
    const char *source;
    TileShape shape;
    Program **program;
} Compilation;

static kc_status compile(void *context, kc_error *error) {
    const Compilation *job = context;
    return device_compile(job->device, job->source, job->shape, job->program, error);
}

kc_status compile_watched(Device *device, const char *source, TileShape shape,
                          const kc_progress *progress, Program **program, kc_error *error) {
    Compilation job = {device, source, shape, program};
    if (!progress || !progress->report)
        return compile(&job, error);
    g_autoptr(Arena) arena = arena_new();
    return task_wait(task_start(arena, device, compile, &job), progress, "compiling", 0, error);
}
