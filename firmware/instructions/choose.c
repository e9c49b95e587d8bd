/* In place of a mode: "encrypting" n bytes runs loop n of those that the lab generated. */
#include <string.h>

#include "mode.h"

enum { OPERAND_BYTES = 256, LONGEST_LOOP_BYTES = 640 };

struct loop {
    const uint16_t *code;
    uint16_t bytes_to_copy; /* 0 for one that runs where it is, in flash */
};

extern const struct loop loops[];
extern const uint16_t random_words[OPERAND_BYTES / 2];
void run_loop(const uint16_t *code);

uint16_t operands[OPERAND_BYTES / 2];
uint16_t loop_in_ram[LONGEST_LOOP_BYTES / 2];

struct mode_context {
    const struct loop *prepared;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    (void)key;
    context->prepared = NULL;
}

/* The harness tries a workload before it times it, so no window includes the copying. */
int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    const struct loop *loop = &loops[packet->input_bytes];
    if (context->prepared != loop) {
        memcpy(operands, random_words, sizeof operands);
        memcpy(loop_in_ram, loop->code, loop->bytes_to_copy);
        mode_state.prepared = loop;
    }
    run_loop(loop->bytes_to_copy ? loop_in_ram : loop->code);
    return 0;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    (void)context, (void)packet;
    return MODE_REJECTED;
}
