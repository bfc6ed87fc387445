// Every rank but the first: it carries out rank 0's calls on its own back end.
#include "host/base/numerals.h"
#include "host/device/ranks/calls.h"

typedef struct {
    Backend *backend; // NULL if it did not open.
    kc_error failure; // The first one, after which only what frees something is done.
} Served;

typedef struct {
    Served *served;
    Request request;
    void *payload;
    Reply reply;
    void *answer; // The reply's payload.
} Exchange;

static kc_status open_device(Exchange *exchange, kc_error *error) {
    Served *served = exchange->served;
    TRY(backend_open(*(const kc_device_options *)exchange->payload, (Workload){0}, &served->backend,
                     error));
    exchange->reply.made = served;
    exchange->reply.payload_bytes = sizeof(DeviceTraits);
    exchange->answer = g_memdup2(&served->backend->traits, sizeof(DeviceTraits));
    return KC_OK;
}

static kc_status download(Backend *backend, Exchange *exchange, kc_error *error) {
    const Request *request = &exchange->request;
    exchange->answer = g_try_malloc(request->bytes);
    if (!exchange->answer)
        return FAIL(error, KC_FAILED, "out of memory: could not get another %s",
                    size_text((double)request->bytes).text);
    exchange->reply.payload_bytes = request->bytes;
    return backend->copy(backend, exchange->answer, request->source, request->bytes, COPY_TO_HOST,
                         error);
}

static kc_status load(Backend *backend, Exchange *exchange, kc_error *error) {
    if (!exchange->payload)
        return backend->load_prebuilt(backend, &exchange->reply.made, error);
    g_autoptr(GBytes) bytes =
        g_bytes_new_take(g_steal_pointer(&exchange->payload), exchange->request.payload_bytes);
    return backend->load(backend, (Image){.bytes = bytes}, &exchange->reply.made, error);
}

static kc_status find(Backend *backend, Exchange *exchange, kc_error *error) {
    void *module = exchange->request.target;
    Kernel *kernel = NULL;
    TRY(backend->find(backend, module, exchange->payload, &kernel, error));
    exchange->reply.made = kernel;
    return backend->measure_args(backend, module, exchange->payload, &exchange->reply.args_bytes,
                                 error);
}

static kc_status work(Exchange *exchange, kc_error *error) {
    Backend *backend = exchange->served->backend;
    const Request *request = &exchange->request;
    void *target = request->target, *payload = exchange->payload;
    const Grid grid = {request->blocks, (int)request->threads};
    switch (request->call) {
    case CALL_ZERO: return backend->zero(backend, target, request->bytes, error);
    case CALL_COPY:
        return backend->copy(backend, target, request->source, request->bytes, COPY_ON_DEVICE,
                             error);
    case CALL_UPLOAD:
        return backend->copy(backend, target, payload, request->payload_bytes, COPY_TO_DEVICE,
                             error);
    case CALL_LAUNCH: return backend->launch(backend, target, grid, payload, error);
    case CALL_MULTIPLY: return backend->multiply(backend, payload, error);
    case CALL_SORT: return backend->sort(backend, payload, error);
    case CALL_OPEN: return open_device(exchange, error);
    case CALL_ALLOCATE:
        return backend->allocate(backend, request->bytes, &exchange->reply.made, error);
    case CALL_DOWNLOAD: return download(backend, exchange, error);
    case CALL_LOAD: return load(backend, exchange, error);
    case CALL_FIND: return find(backend, exchange, error);
    default: return backend->finish(backend, error);
    }
}

static void reply(const Network *network, Exchange *exchange) {
    const kc_error *failure = &exchange->served->failure;
    exchange->reply.status = failure->status;
    network->send(0, &exchange->reply, sizeof(Reply));
    if (failure->status == KC_OK) {
        network->send(0, exchange->answer, exchange->reply.payload_bytes);
        return;
    }
    kc_error located = {0};
    error_set(&located, failure->status, "rank %d, on %s: %s", network->rank, g_get_host_name(),
              failure->message);
    network->send(0, &located, sizeof located);
}

static void handle(const Network *network, Exchange *exchange) {
    const Request *request = &exchange->request;
    Served *served = exchange->served =
        request->call == CALL_OPEN ? g_new0(Served, 1) : request->device;
    Backend *backend = served->backend;
    if (request->call == CALL_CLOSE)
        backend->close(g_steal_pointer(&served->backend));
    else if (request->call == CALL_RELEASE)
        backend->release(backend, request->target);
    else if (request->call == CALL_UNLOAD)
        backend->unload(backend, request->target);
    else if (served->failure.status == KC_OK)
        work(exchange, &served->failure);
    if (request->call >= FIRST_ANSWERED_CALL)
        reply(network, exchange);
    if (!served->backend)
        g_free(served);
}

void serve(const Network *network) {
    for (;;) {
        Exchange exchange = {0};
        network->receive(0, &exchange.request, sizeof(Request));
        if (exchange.request.call == CALL_LEAVE)
            return;
        exchange.payload = g_malloc(exchange.request.payload_bytes);
        network->receive(0, exchange.payload, exchange.request.payload_bytes);
        handle(network, &exchange);
        g_free(exchange.payload);
        g_free(exchange.answer);
    }
}
