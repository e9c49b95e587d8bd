/* An uploaded AEAD with the SUPERCOP interface, as a mode. The harness keeps the tag straight after
 * the ciphertext, as that interface wants, so no copying is charged to the algorithm. */
#include <string.h>

#include "../include/mode.h" /* by its path, since the upload may have a mode.h too */

#include "api.h"
#include "crypto_aead.h"

_Static_assert(CRYPTO_KEYBYTES == MODE_KEY_BYTES, "api.h and the vectors differ on the key size");
_Static_assert(CRYPTO_NPUBBYTES == VECTOR_NONCE_BYTES, "api.h and the vectors differ on the nonce");
_Static_assert(CRYPTO_ABYTES == VECTOR_TAG_BYTES, "api.h and the vectors differ on the tag size");
#ifdef CRYPTO_NSECBYTES
_Static_assert(CRYPTO_NSECBYTES == 0, "api.h asks for a secret nonce, which the lab has not");
#endif

/* The interface has no set-up: each call starts from the key. */
struct mode_context {
    _Alignas(4) uint8_t key[MODE_KEY_BYTES];
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    memcpy(context->key, key, MODE_KEY_BYTES);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    unsigned long long sealed_bytes = 0;
    crypto_aead_encrypt(packet->output, &sealed_bytes, packet->input, packet->input_bytes,
                        packet->header, packet->header_bytes, NULL, packet->nonce, context->key);
    return (int)sealed_bytes - CRYPTO_ABYTES;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    unsigned long long message_bytes = 0;
    if (crypto_aead_decrypt(packet->output, &message_bytes, NULL, packet->input,
                            packet->input_bytes + CRYPTO_ABYTES, packet->header,
                            packet->header_bytes, packet->nonce, context->key)) {
        memset(packet->output, 0, packet->input_bytes);
        return MODE_REJECTED;
    }
    return message_bytes;
}
