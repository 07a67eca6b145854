# SPDX-License-Identifier: GPL-2.0-only
"""What the semantic patch cannot do by itself, as it sees one function at a time."""
