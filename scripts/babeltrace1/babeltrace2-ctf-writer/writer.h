/* SPDX-License-Identifier: GPL-2.0 */
/* Babeltrace 2 took its CTF writer from Babeltrace 1, and renamed two functions. */
#include <babeltrace/ctf-writer/writer.h>
#include <babeltrace/ctf-writer/clock.h>
#include <babeltrace/ctf-writer/event.h>
#include <babeltrace/ctf-writer/event-fields.h>
#include <babeltrace/ctf-writer/event-types.h>
#include <babeltrace/ctf-writer/stream.h>
#include <babeltrace/ctf-ir/utils.h>

#define bt_ctf_field_integer_signed_set_value	bt_ctf_field_signed_integer_set_value
#define bt_ctf_field_integer_unsigned_set_value	bt_ctf_field_unsigned_integer_set_value
