// The lexer takes the longest token at each place. It also expands #include, which Stan allows
// between any two tokens.
#include "host/stan/syntax/lexer.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/memory.h"
#include "host/stan/syntax/text.h"

enum { MAX_INCLUDES = 1000, MAX_TOKENS = 1000000 };
enum { MEMORY_A_TOKEN = 200 }; // With its share of the syntax tree.

#define INCLUDE "#include"
#define BLANKS " \t\f\v\r\n"

typedef struct {
    Arena *arena;
    kc_error *error;
    GArray *tokens;
    GStringChunk *texts;
    size_t bytes; // Of all the files so far.
    int includes;
    Growth growth;
} Lexer;

// A file that is being read, and the chain of those that led to it.
typedef struct File {
    const Source *source;
    const char *real_path; // NULL for text that is not on disk.
    const struct File *includer;
} File;

static kc_status read_tokens(Lexer *lexer, const Source *source, const File *includer);

static Location place(const File *file, const char *c) {
    return (Location){file->source, (int)(c - file->source->text)};
}

// digits = [0-9]+ ("_" [0-9]+)*
static const char *skip_digits(const char *c) {
    const char *start = c;
    while (g_ascii_isdigit(*c) || (c > start && *c == '_' && g_ascii_isdigit(c[1])))
        c++;
    return c;
}

// number = (digits ("." digits?)? | "." digits) ([eE] [+-]? digits)? "i"?
static const char *skip_number(const char *c, TokenKind *kind) {
    const char *whole = skip_digits(c);
    c = *whole == '.' ? skip_digits(whole + 1) : whole;
    if (*c == 'e' || *c == 'E') {
        const char *exponent = c + 1 + (c[1] == '+' || c[1] == '-');
        if (g_ascii_isdigit(*exponent))
            c = skip_digits(exponent);
    }
    *kind = *c == 'i' ? TOKEN_IMAGINARY : c == whole ? TOKEN_INT : TOKEN_REAL;
    return c + (*c == 'i');
}

// word = [a-zA-Z] [a-zA-Z0-9_]*
static const char *skip_word(const char *c) {
    while (g_ascii_isalnum(*c) || *c == '_')
        c++;
    return c;
}

static const char *skip_symbol(const char *c) {
    static const char *const LONGEST_FIRST[] = {".*=", "./=", "%/%", ".*", "./", ".^", "+=", "-=",
                                                "*=",  "/=",  "==",  "!=", "<=", ">=", "&&", "||"};
    for (size_t i = 0; i < G_N_ELEMENTS(LONGEST_FIRST); i++) {
        if (strncmp(c, LONGEST_FIRST[i], strlen(LONGEST_FIRST[i])) == 0)
            return c + strlen(LONGEST_FIRST[i]);
    }
    return c + (strchr("{}()[]<>,;|?:!-+*/\\%^'~=", *c) != NULL);
}

static kc_status refuse_character(Lexer *lexer, const File *file, const char *c) {
    const gunichar code = g_utf8_get_char(c);
    const GUnicodeType type = g_unichar_type(code);
    const char *cause = "";
    if (type == G_UNICODE_INITIAL_PUNCTUATION || type == G_UNICODE_FINAL_PUNCTUATION)
        cause = ": it is a smart quote; type a plain \" or ' instead";
    else if (code > 127 && (type == G_UNICODE_DASH_PUNCTUATION || code == 0x2212))
        cause = ": it is a typeset dash; type a plain - instead";
    else if (code > 127 && (g_unichar_isspace(code) || type == G_UNICODE_FORMAT))
        cause = ": it is a non-breaking or invisible space; type a plain space instead";
    else if (code > 127)
        cause = ": outside comments and strings, Stan programs are ASCII";
    else if (code == '#')
        cause = ": comments that start with # were removed from Stan; start them with //";
    else if (code == '_')
        cause = ": a name starts with a letter";
    if (code < 128 && g_ascii_isgraph(*c))
        return source_refuse(lexer->error, place(file, c), "unexpected character '%c'%s", *c,
                             cause);
    return source_refuse(lexer->error, place(file, c), "unexpected character U+%04X%s", code,
                         cause);
}

static kc_status read_token(Lexer *lexer, const File *file, const char **cursor) {
    const char *start = *cursor, *end = NULL;
    Token token = {.at = place(file, start)};
    if (g_ascii_isalpha(*start)) {
        token.kind = TOKEN_WORD;
        end = skip_word(start);
    } else if (g_ascii_isdigit(start[*start == '.'])) {
        end = skip_number(start, &token.kind);
    } else if (*start == '"') {
        token.kind = TOKEN_STRING;
        end = start + 1 + strcspn(start + 1, "\"\r\n");
        if (*end++ != '"')
            return source_refuse(lexer->error, token.at, "this string has no closing \"");
    } else {
        token.kind = TOKEN_SYMBOL;
        end = skip_symbol(start);
        if (end == start)
            return refuse_character(lexer, file, start);
    }
    if (lexer->tokens->len == MAX_TOKENS)
        return source_refuse(lexer->error, token.at,
                             "a program may have at most %d tokens; put long lists in its data",
                             MAX_TOKENS);
    TRY(growth_add(&lexer->growth, MEMORY_A_TOKEN + (end - start), "the program", lexer->error));
    token.text = g_string_chunk_insert_len(lexer->texts, start, end - start);
    g_array_append_val(lexer->tokens, token);
    *cursor = end;
    return KC_OK;
}

// path = '"' any '"' | "'" any "'" | "<" any ">" | nonblank+
// Returns NULL where there is none.
static char *read_path(const char **cursor) {
    const char *start = *cursor + strspn(*cursor, " \t");
    const char *closers = *start == '"'    ? "\"\r\n"
                          : *start == '\'' ? "'\r\n"
                          : *start == '<'  ? ">\r\n"
                                           : NULL;
    start += closers != NULL;
    const size_t length = strcspn(start, closers ? closers : BLANKS);
    if (length == 0 || (closers && start[length] != closers[0]))
        return NULL;
    *cursor = start + length + (closers != NULL);
    return g_strndup(start, length);
}

static char *path_beside(const char *file, const char *path) {
    const char *slash = strrchr(file, '/');
    if (!slash || g_path_is_absolute(path))
        return g_strdup(path);
    return g_strdup_printf("%.*s/%s", (int)(slash - file), file, path);
}

static const char *real_path(Arena *arena, const char *path) {
    return arena_adopt(arena, realpath(path, NULL), free);
}

static bool is_being_read(const File *file, const char *real) {
    while (file && g_strcmp0(file->real_path, real) != 0)
        file = file->includer;
    return real && file;
}

// include = "#include" path
static kc_status read_include(Lexer *lexer, const File *file, const char **cursor) {
    const Location at = place(file, *cursor);
    *cursor += strlen(INCLUDE);
    g_autofree char *written = read_path(cursor);
    if (!written)
        return source_refuse(lexer->error, at, "expected the name of a file after #include");
    g_autofree char *path = path_beside(file->source->name, written);
    if (is_being_read(file, real_path(lexer->arena, path)))
        return source_refuse(lexer->error, at, "%s includes itself", path);
    if (++lexer->includes > MAX_INCLUDES)
        return source_refuse(lexer->error, at, "a program may include at most %d files",
                             MAX_INCLUDES);
    const Source *source = NULL;
    if (source_read(lexer->arena, path, &source, lexer->error) != KC_OK)
        return source_refuse(lexer->error, at, "%s", lexer->error->message);
    return read_tokens(lexer, source, file);
}

static kc_status read_tokens(Lexer *lexer, const Source *source, const File *includer) {
    const File file = {source, real_path(lexer->arena, source->name), includer};
    lexer->bytes += strlen(source->text);
    if (lexer->bytes > MAX_SOURCE_BYTES)
        return FAIL(lexer->error, KC_BAD_INPUT,
                    "%s takes the program past the limit of %d MB for a Stan program", source->name,
                    MAX_SOURCE_MEGABYTES);
    for (const char *c = source->text; *c;) {
        if (strchr(BLANKS, *c)) {
            c++;
        } else if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\r\n");
        } else if (c[0] == '/' && c[1] == '*') {
            const char *end = strstr(c + 2, "*/");
            if (!end)
                return source_refuse(lexer->error, place(&file, c),
                                     "this comment has no closing */");
            c = end + 2;
        } else if (strncmp(c, INCLUDE, strlen(INCLUDE)) == 0) {
            TRY(read_include(lexer, &file, &c));
        } else {
            TRY(read_token(lexer, &file, &c));
        }
    }
    return KC_OK;
}

kc_status stan_tokenize(Arena *arena, const Source *source, const Token **tokens, kc_error *error) {
    Lexer lexer = {.arena = arena, .error = error};
    lexer.tokens = arena_array(arena, sizeof(Token));
    lexer.texts =
        arena_adopt(arena, g_string_chunk_new(1 << 12), (GDestroyNotify)g_string_chunk_free);
    TRY(read_tokens(&lexer, source, NULL));

    // The end sits just after the last thing written, where a message has a line to show.
    int length = (int)strlen(source->text);
    while (length > 0 && strchr(BLANKS, source->text[length - 1]))
        length--;
    const Token end = {TOKEN_END, {source, length}, ""};
    g_array_append_val(lexer.tokens, end);
    *tokens = &g_array_index(lexer.tokens, Token, 0);
    return KC_OK;
}
