// json-c, with its objects released at the end of their scope.
#ifndef KILOCHAIN_FORMATS_JSON_C_H
#define KILOCHAIN_FORMATS_JSON_C_H

#include <glib.h>
#include <json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

#endif
