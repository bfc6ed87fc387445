#include "host/cli/json.h"

#include <math.h>

#include "host/cli/text.h"

json_object *json_number(double value) {
    char text[DECIMAL_ROOM + 1];
    return isfinite(value) ? json_object_new_double_s(value, format_exact(text, value)) : NULL;
}

json_object *json_numbers(const double *values, int64_t count) {
    json_object *array = json_object_new_array();
    for (int64_t i = 0; i < count; i++)
        json_object_array_add(array, json_number(values[i]));
    return array;
}

static json_object *json_text(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_object_new_string(valid) : NULL;
}

static json_object *put(json_object *object, const char *key, json_object *member) {
    json_object_object_add(object, key, member);
    return member;
}

void json_put_number(json_object *object, const char *key, double value) {
    put(object, key, json_number(value));
}

void json_put_integer(json_object *object, const char *key, int64_t value) {
    put(object, key, json_object_new_int64(value));
}

void json_put_bool(json_object *object, const char *key, bool value) {
    put(object, key, json_object_new_boolean(value));
}

void json_put_text(json_object *object, const char *key, const char *text) {
    put(object, key, json_text(text));
}

void json_put_texts(json_object *object, const char *key, const char *const *texts, int count) {
    json_object *array = json_put_array(object, key);
    for (int i = 0; i < count; i++)
        json_object_array_add(array, json_text(texts[i]));
}

json_object *json_put_object(json_object *object, const char *key) {
    return put(object, key, json_object_new_object());
}

json_object *json_put_array(json_object *object, const char *key) {
    return put(object, key, json_object_new_array());
}

json_object *json_append_object(json_object *array) {
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

void json_print(json_object *object) {
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
}
