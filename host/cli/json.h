// The object that --json prints, on json-c.
#ifndef KILOCHAIN_CLI_JSON_H
#define KILOCHAIN_CLI_JSON_H

#include <json-c/json.h>
#include <stdbool.h>

// JSON has no NaN or infinity: those become null, as a NULL text does.
json_object *json_number(double value);
json_object *json_numbers(const double *values, int64_t count);

void json_put_number(json_object *object, const char *key, double value);
void json_put_integer(json_object *object, const char *key, int64_t value);
void json_put_bool(json_object *object, const char *key, bool value);
void json_put_text(json_object *object, const char *key, const char *text);
void json_put_texts(json_object *object, const char *key, const char *const *texts, int count);

// These return the new, empty member.
json_object *json_put_object(json_object *object, const char *key);
json_object *json_put_array(json_object *object, const char *key);
json_object *json_append_object(json_object *array);

// Prints the object on standard output, and frees it.
void json_print(json_object *object);

#endif
