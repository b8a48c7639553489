#include "code/sass.h"

#include <stdlib.h>
#include <string.h>

struct sass_reader {
    section_callback *callback;
    void *context;
    struct section section; // has no name outside a code section
    GStringChunk *strings;
    GArray *code;
    GHashTable *labels; // to the index of the next instruction, plus one
    const char *function;
    struct location *location; // of the instructions to come, or NULL
    struct location *callee;   // the link of that chain whose caller is on the next line, or NULL
    const struct location *earlier; // the last one of the sections before, kept; or NULL
    unsigned ptx_line;
    GPtrArray *blocks; // what the section's instructions point to
};

unsigned sass_access_bits(const char *mnemonic) {
    static const struct {
        const char *modifier;
        unsigned bits;
    } widths[] = {
        {"U8", 8},     {"S8", 8},      {"U16", 16},    {"S16", 16},     {"64", 64},   {"S64", 64},
        {"U64", 64},   {"F64", 64},    {"F32x2", 64},  {"F32x4", 128},  {"128", 128}, {"256", 256},
        {"F16x4", 64}, {"BF16x4", 64}, {"F16x8", 128}, {"BF16x8", 128}, {"2", 64},    {"4", 128},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
        if (has_modifier(mnemonic, widths[i].modifier))
            return widths[i].bits;
    return 32;
}

// A constant at a fixed address is an operand like any other; only an indexed one is an access.
static bool indexes_constants(const char *text) {
    const char *index = strstr(text, "][");
    index = index ? index + 2 + (index[2] == 'U') : "";
    return index[0] == 'R' && index[1] != 'Z';
}

static void classify(struct instruction *instruction) {
    instruction->opcode = opcode_name(instruction->mnemonic);
    const struct opcode *known = opcode_find(instruction->opcode);
    instruction->kind = known ? known->kind : OPCODE_UNKNOWN;
    instruction->space = known ? known->space : SPACE_NONE;
    if (known && opcode_touches_memory(known) &&
        (known->space != SPACE_CONST || indexes_constants(instruction->text)))
        instruction->bits = sass_access_bits(instruction->mnemonic);
}

// "/*00b0*/   @!P1 BRA `(.L_x_3) ;"
static void read_instruction(struct sass_reader *reader, const char *line) {
    char *rest = NULL;
    const unsigned address = (unsigned)strtoul(line + 2, &rest, 16);
    if (!g_str_has_prefix(rest, "*/"))
        return;
    rest += 2 + strspn(rest + 2, " \t{");
    const char *end = strchr(rest, ';');
    if (!end || *rest == '.') // data, not code
        return;
    char *text = g_strchomp(g_string_chunk_insert_len(reader->strings, rest, end - rest));
    const char *mnemonic = text;
    if (*text == '@') {
        mnemonic += strcspn(mnemonic, " ");
        mnemonic += strspn(mnemonic, " ");
    }
    // nvdisasm does not repeat a location, not even in a new section. PTX lines show that it has
    // one.
    const struct location in_ptx = {reader->ptx_line ? PTX_FILE : NULL, reader->ptx_line, NULL};
    const struct location location = reader->location                      ? *reader->location
                                     : reader->earlier && reader->ptx_line ? *reader->earlier
                                                                           : in_ptx;
    struct instruction instruction = {
        .address = address,
        .text = text,
        .mnemonic =
            g_string_chunk_insert_len(reader->strings, mnemonic, (gssize)strcspn(mnemonic, " ")),
        .target = -1,
        .loop = -1,
        .function = reader->function,
        .file = location.file,
        .line = location.line,
        .ptx_line = reader->ptx_line,
        .caller = location.caller,
    };
    classify(&instruction);
    // A branch may also take its condition as an operand: "BRA.U !UP0, `(...)", "BRA.DIV UR4, ...".
    instruction.conditional =
        *text == '@' || (opcode_is(&instruction, "BRA") &&
                         (strchr(text, ',') || strstr(text, ".DIV") || strstr(text, ".CONV")));
    g_array_append_val(reader->code, instruction);
    reader->callee = NULL;
}

// On sm_8x ptxas leaves a long loop by a CALL to a local label, which never returns.
static bool jumps_by_call(const struct instruction *instruction) {
    return opcode_is(instruction, "CALL") && strstr(instruction->text, "`(.L");
}

bool sass_is_call(const struct instruction *instruction) {
    return opcode_is(instruction, "CALL") && !jumps_by_call(instruction);
}

int sass_successor(const struct section *section, int index, int edge) {
    const struct instruction *instruction = &section->code[index];
    const bool branches = opcode_is(instruction, "BRA");
    const bool ends = branches || instruction->cases || opcode_is(instruction, "EXIT") ||
                      opcode_is(instruction, "RET");
    if ((!ends || instruction->conditional) && index + 1 < section->length && edge-- == 0)
        return index + 1;
    if (instruction->cases)
        return instruction->cases[edge];
    return edge == 0 && (branches || jumps_by_call(instruction)) ? instruction->target : -1;
}

int sass_unpadded_length(const struct section *section) {
    int length = section->length;
    while (length > 0 && (opcode_is(&section->code[length - 1], "NOP") ||
                          section->code[length - 1].target == length - 1))
        length--;
    return length;
}

const char *operands_of(const struct instruction *instruction) {
    const char *at =
        strstr(instruction->text, instruction->mnemonic) + strlen(instruction->mnemonic);
    return at + strspn(at, " ");
}

// Tarjan's strongly connected components, with its own stack: vendor kernels are too long to
// recurse through. A component of more than one instruction is a loop.
static void mark_loops(const struct section *section, struct instruction *code) {
    struct node {
        int order, lowest, edge, parent, below;
        bool open;
    };
    g_autofree struct node *nodes = g_new0(struct node, (size_t)section->length);
    int order = 0;
    int top = -1;
    for (int root = 0; root < section->length; root++) {
        for (int at = nodes[root].order ? -1 : root, from = -1; at >= 0;) {
            struct node *node = &nodes[at];
            if (!node->order) {
                order++;
                *node = (struct node){order, order, 0, from, top, true};
                top = at;
            }
            const int to = sass_successor(section, at, node->edge);
            if (to >= 0) {
                if (!nodes[to].order) { // the edge is looked at again on the way back
                    from = at;
                    at = to;
                    continue;
                }
                if (nodes[to].open)
                    node->lowest = MIN(node->lowest, nodes[to].lowest);
                node->edge++;
                continue;
            }
            for (const bool loops = top != at; node->lowest == node->order && node->open;) {
                code[top].loop = loops ? at : -1;
                nodes[top].open = false;
                top = nodes[top].below;
            }
            at = node->parent;
        }
    }
}

static int label_index(const struct sass_reader *reader, const char *text) {
    g_autofree char *label = g_strndup(text, strcspn(text, "),\""));
    const int index = GPOINTER_TO_INT(g_hash_table_lookup(reader->labels, label)) - 1;
    return index < (int)reader->code->len ? index : -1;
}

// "BRA `(.L_x_3)", or: BRX R4 -0x90 (*"BRANCH_TARGETS .L_x_7,.L_x_8"*)
static void resolve_targets(const struct sass_reader *reader, struct instruction *code) {
    for (unsigned i = 0; i < reader->code->len; i++) {
        const char *at = strstr(code[i].text, "`(");
        // A call through a register names only the label that the register is an offset from.
        if (at && (!opcode_is(&code[i], "CALL") || at == operands_of(&code[i])))
            code[i].target = label_index(reader, at + 2);
        if (!(at = strstr(code[i].text, "BRANCH_TARGETS")))
            continue;
        GArray *cases = g_array_new(false, false, sizeof(int));
        for (int index = 0; index >= 0; g_array_append_val(cases, index))
            index = (at = strstr(at + 1, ".L")) ? label_index(reader, at) : -1;
        code[i].cases = (const int *)(void *)cases->data;
        g_ptr_array_add(reader->blocks, g_array_free(cases, false));
    }
}

static void close_section(struct sass_reader *reader) {
    struct instruction *code = (struct instruction *)(void *)reader->code->data;
    if (reader->code->len) {
        reader->section.code = code;
        reader->section.length = (int)reader->code->len;
        resolve_targets(reader, code);
        mark_loops(&reader->section, code);
        reader->callback(&reader->section, reader->context);
    }
    reader->section = (struct section){.arch = reader->section.arch};
    if (reader->location)
        reader->earlier =
            location_keep(reader->location->file, reader->location->line, reader->location->caller);
    reader->function = NULL;
    reader->location = reader->callee = NULL;
    reader->ptx_line = 0;
    g_array_set_size(reader->code, 0);
    g_ptr_array_set_size(reader->blocks, 0);
    g_hash_table_remove_all(reader->labels);
    g_string_chunk_clear(reader->strings);
}

static const char *keep(struct sass_reader *reader, const char *text, const char *until) {
    return g_string_chunk_insert_len(reader->strings, text, (gssize)strcspn(text, until));
}

// A chain of inlined calls takes a line for each, the innermost first:
//     //## File "atomic.h", line 81 inlined at "mine.cu", line 8
//     //## File "mine.cu", line 8
static void read_location(struct sass_reader *reader, const char *file, const char *number) {
    const unsigned line = (unsigned)strtoul(number, NULL, 10);
    if (g_str_has_prefix(file, ".nv_debug_ptx_txt")) {
        reader->ptx_line = line;
        return;
    }
    g_autofree char *escaped =
        g_strndup(file, (size_t)(g_strrstr_len(file, number - file, "\"") - file));
    g_autofree char *path = g_strcompress(escaped); // bytes beyond ASCII come in octal
    struct location *location = g_new(struct location, 1);
    *location = (struct location){g_string_chunk_insert(reader->strings, path), line, NULL};
    g_ptr_array_add(reader->blocks, location);
    if (reader->callee)
        reader->callee->caller = location;
    else
        reader->location = location;
    reader->callee = strstr(number, " inlined at ") ? location : NULL;
}

void sass_reader_line(struct sass_reader *reader, const char *line) {
    line += strspn(line, " \t");
    const char *found = NULL;
    if (g_str_has_prefix(line, ".section") && g_ascii_isspace(line[8])) {
        close_section(reader);
        if ((found = strstr(line, ".text.")))
            reader->function = reader->section.name = keep(reader, found + 6, ",");
    } else if (g_str_has_prefix(line, ".target") && (found = strstr(line, "sm_"))) {
        close_section(reader);
        reader->section.arch = (int)strtol(found + 3, NULL, 10);
    } else if (g_str_has_prefix(line, ".headerflags") && (found = strstr(line, "EF_CUDA_SM"))) {
        reader->section.arch = (int)strtol(found + 10, NULL, 10); // CUDA 12.1 prints no target
    } else if (!reader->section.name) {
        return;
    } else if (g_str_has_prefix(line, "/*")) {
        read_instruction(reader, line);
    } else if (g_str_has_prefix(line, "//## File \"") && (found = strstr(line, "\", line "))) {
        read_location(reader, line + 11, found + 8);
    } else if (g_str_has_prefix(line, ".other")) {
        reader->section.is_kernel |= strstr(line, "STO_CUDA_ENTRY") != NULL;
    } else if (line[strcspn(line, ": \t")] == ':') {
        const char *label = keep(reader, line, ":");
        g_hash_table_insert(reader->labels, (char *)label, GINT_TO_POINTER(reader->code->len + 1));
        if (*label != '.')
            reader->function = label;
    }
}

struct sass_reader *sass_reader_new(section_callback *callback, void *context) {
    struct sass_reader *reader = g_new0(struct sass_reader, 1);
    reader->callback = callback;
    reader->context = context;
    reader->strings = g_string_chunk_new(1 << 16);
    reader->code = g_array_new(false, false, sizeof(struct instruction));
    reader->labels = g_hash_table_new(g_str_hash, g_str_equal);
    reader->blocks = g_ptr_array_new_with_free_func(g_free);
    return reader;
}

void sass_reader_finish(struct sass_reader *reader) {
    close_section(reader);
    g_string_chunk_free(reader->strings);
    g_array_unref(reader->code);
    g_hash_table_unref(reader->labels);
    g_ptr_array_unref(reader->blocks);
    g_free(reader);
}

void sass_read(const char *listing, section_callback *callback, void *context) {
    struct sass_reader *reader = sass_reader_new(callback, context);
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *at = listing; *at;) {
        const size_t length = strcspn(at, "\n");
        g_string_append_len(g_string_truncate(line, 0), at, (gssize)length);
        sass_reader_line(reader, line->str);
        at += length + (at[length] == '\n');
    }
    sass_reader_finish(reader);
}
