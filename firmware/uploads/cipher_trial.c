/* The bare cipher, as in modes/ecb.c, for checking an upload. Asked for a tag, it answers with what
 * vectors cannot show and the modes rely on. lab_server/uploads/trial.py reads it. */
#include <string.h>

#include "cipher.h"
#include "mode.h"

enum { GUARD_BYTES = 64, PAINT = 0xa5, BLOCK = CIPHER_BLOCK_BYTES };
enum { OVERRUNS_SCHEDULE, FAILS_IN_PLACE, SHARES_STATE };

/* A second schedule of any larger size would crowd a MICAz. */
#define HAS_ROOM_FOR_TWO (CIPHER_SCHEDULE_BYTES <= 512)

struct mode_context {
    cipher_schedule cipher;
    uint8_t guard[GUARD_BYTES];
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    memset(context->guard, PAINT, GUARD_BYTES);
    cipher_setup(&context->cipher, key);
}

static bool overruns_schedule(const struct mode_context *context)
{
    for (uint8_t i = 0; i < GUARD_BYTES; i++) {
        if (context->guard[i] != PAINT) {
            return true;
        }
    }
    return false;
}

static bool fails_in_place(const cipher_schedule *schedule, const struct packet *packet)
{
    _Alignas(4) uint8_t block[BLOCK], apart[BLOCK];
    memcpy(block, packet->input, BLOCK);
    cipher_encrypt(schedule, block, block);
    bool differs = memcmp(block, packet->output, BLOCK);
    cipher_decrypt(schedule, apart, block);
    cipher_decrypt(schedule, block, block);
    return differs || memcmp(block, apart, BLOCK);
}

static bool shares_state(const cipher_schedule *schedule, const struct packet *packet)
{
    static cipher_schedule other;
    _Alignas(4) uint8_t other_key[CIPHER_KEY_BYTES], block[BLOCK];
    memset(other_key, PAINT, sizeof other_key);
    cipher_setup(&other, other_key);
    cipher_encrypt(schedule, block, packet->input);
    return memcmp(block, packet->output, BLOCK);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    const cipher_schedule *schedule = &context->cipher;
    cipher_encrypt(schedule, packet->output, packet->input);
    if (packet->tag_bytes) {
        bool overruns = packet->tag[OVERRUNS_SCHEDULE] = overruns_schedule(context);
        packet->tag[FAILS_IN_PLACE] = fails_in_place(schedule, packet);
        packet->tag[SHARES_STATE] = HAS_ROOM_FOR_TWO && !overruns && shares_state(schedule, packet);
    }
    return BLOCK;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    cipher_decrypt(&context->cipher, packet->output, packet->input);
    return BLOCK;
}
