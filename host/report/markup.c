#include "host/report/markup.h"

#include <stdbool.h>
#include <string.h>

static const double FONT_SIZE = 12;

// The colours are Okabe and Ito's, which the colour-blind can tell apart.
const char PICTURE_STYLE[] =
    "svg{font:12px Helvetica,Arial,'Liberation Sans',sans-serif;color:#0072b2}"
    "text{fill:#222}.heading{font-weight:bold}.note,.x,.y{fill:#555}"
    ".note,.y,.row{text-anchor:end}.x,.middle{text-anchor:middle}"
    "path,line{fill:none;stroke:currentColor;stroke-linejoin:round}"
    ".c1{color:#e69f00}.c2{color:#009e73}.c3{color:#cc79a7}.ink{color:#111}.alarm{color:#d55e00}"
    ".faint{color:#aaa}.axis{stroke:#777}.grid{stroke:#e8e8e8}.guide{stroke:#666;stroke-dasharray:"
    "4 3}"
    ".band,.area,.bars{fill:currentColor;stroke:none}.band{opacity:.25}.area{opacity:.12}"
    ".bars{opacity:.75}.bars.ink,.ink .bars{opacity:.2}"
    ".line,.thread,.dots,.cloud,.marks{stroke-linecap:round}"
    ".line{stroke-width:1.7}.thread{stroke-width:.9}.dots{stroke-width:4}"
    ".small{stroke-width:2.8}.cloud{stroke-width:3.2;opacity:.3}.marks{stroke-width:1.4}"
    ".pooled .band{opacity:.14}.pooled .line{stroke-width:1}"
    ".outer{stroke-width:1.3}.inner{stroke-width:4}"
    ".median{fill:#fff;stroke:currentColor;stroke-width:1.5}";

const char PAGE_STYLE[] =
    "body{font:15px/1.45 Helvetica,Arial,'Liberation Sans',sans-serif;color:#222;background:#fff;"
    "max-width:1000px;margin:0 auto;padding:16px;overflow-wrap:anywhere}"
    "h1{font-size:24px;margin:8px 0 14px}h2{font-size:18px;margin:30px 0 2px}"
    "h3{font-size:15px;margin:12px 0 0}p{margin:4px 0}"
    "figure{margin:0}figcaption,.caption,summary,footer{color:#555}footer{margin-top:30px}"
    ".verdict{border-left:6px solid #888;background:#f4f4f4;padding:8px 14px;margin:10px 0}"
    ".verdict.passed{border-color:#009e73;background:#eff8f4}"
    ".verdict.failed{border-color:#d55e00;background:#fdf2ea}"
    ".verdict ul{margin:4px 0;padding-left:20px}"
    ".legend{margin-top:6px}.legend svg{max-width:100%;vertical-align:top}"
    ".panels{display:grid;gap:8px 14px;margin-top:6px;align-items:start}"
    ".panels svg{width:100%;height:auto;max-width:520px;break-inside:avoid}"
    ".of2{grid-template-columns:1fr 1fr}.of3{grid-template-columns:1fr 1fr 1fr}"
    ".scroll{overflow-x:auto;margin:8px 0}summary{cursor:pointer}"
    "table{border-collapse:collapse;font-size:13px;white-space:nowrap;"
    "font-variant-numeric:tabular-nums}"
    "th,td{padding:3px 10px;text-align:right;border-bottom:1px solid #e8e8e8}"
    "th{border-color:#777}.text{text-align:left}"
    "@media screen and (max-width:780px){.of2{grid-template-columns:1fr}"
    ".of3{grid-template-columns:1fr 1fr}}"
    "@media screen and (max-width:540px){body{padding:10px}.of3{grid-template-columns:1fr}}"
    "@media print{body{font-size:12px;padding:0}table{font-size:10px}"
    "figure,.verdict,.scroll{break-inside:avoid}h2,h3,.caption{break-after:avoid}}";

static void free_string(void *string) { g_string_free(string, TRUE); }

GString *markup_new(Arena *arena) { return arena_adopt(arena, g_string_new(NULL), free_string); }

// XML has no way to write these.
static bool is_forbidden(gunichar c) { return g_unichar_iscntrl(c) || c == 0xFFFE || c == 0xFFFF; }

const char *markup_escape(Arena *arena, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(plain,
                                is_forbidden(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    return arena_adopt(arena, g_markup_escape_text(plain->str, -1), g_free);
}

// In ems, erring on the wide side of Helvetica.
static double character_width(gunichar c) {
    if (g_unichar_iszerowidth(c))
        return 0;
    if (g_unichar_iswide(c) || (c < 128 && strchr("mwMW@%", (int)c)))
        return 1;
    if (c < 128 && strchr("fijlrtI .,:;'!|/()[]-", (int)c))
        return 0.33;
    return g_unichar_isupper(c) || c == '&' ? 0.75 : 0.58;
}

double text_width(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    double ems = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        ems += character_width(g_utf8_get_char(at));
    return FONT_SIZE * ems;
}

// Names that are alike often differ at the end, in an index.
const char *text_elide(Arena *arena, const char *text, double width) {
    if (text_width(text) <= width)
        return text;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *head = valid, *tail = valid + strlen(valid);
    double room = width / FONT_SIZE - 1;
    for (int turn = 0; head < tail; turn++) {
        const bool takes_tail = turn % 3 == 2;
        const char *next = takes_tail ? g_utf8_prev_char(tail) : head;
        room -= character_width(g_utf8_get_char(next));
        if (room < 0)
            break;
        if (takes_tail)
            tail = next;
        else
            head = g_utf8_next_char(head);
    }
    return arena_printf(arena, "%.*s…%s", (int)(head - valid), valid, tail);
}
