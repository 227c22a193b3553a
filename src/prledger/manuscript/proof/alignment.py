"""Align each paragraph and table of a manuscript with the tokens of its proof.

Greedy string tiling first assigns runs of proof tokens to blocks, in any order, because floats
move. difflib then aligns each block, in order, with the tokens that no other block owns.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from prledger.manuscript.proof.tokens import Token

MIN_TILE_LENGTH = 4
MAX_SEED_OCCURRENCES = 200  # a more frequent n-gram is covered by extending a rarer one
MIN_DISTANT_TILE_LENGTH = 12  # a shorter tile must be near the rest of its block
MAX_TILE_DISTANCE = 60
WINDOW_MARGIN = 6


class Tile(NamedTuple):
    """A run of equal tokens. Tuples sort longest first, then in document order."""

    negative_length: int
    block_index: int
    block_start: int
    proof_start: int

    @property
    def proof_range(self) -> range:
        """The indices of the run's proof tokens."""
        return range(self.proof_start, self.proof_start - self.negative_length)


class Difference(NamedTuple):
    """The tokens that replace `removed`, which starts at index `block_start` of its block."""

    block_start: int
    removed: Sequence[Token]
    inserted: Sequence[Token]


@dataclass(frozen=True)
class BlockAlignment:
    """The tokens of one paragraph or table, with their equal proof tokens and the differences."""

    tokens: Sequence[Token]
    equal_pairs: list[tuple[Token, Token]]
    differences: list[Difference]


def align_blocks(blocks: Sequence[Sequence[Token]], proof: Sequence[Token]) -> list[BlockAlignment]:
    """Return an alignment for each of the non-empty `blocks`. No proof token is matched twice."""
    proof_keys = [_get_alignment_key(token) for token in proof]
    block_keys = [[_get_alignment_key(token) for token in block] for block in blocks]
    tiles_by_block = _select_tiles(block_keys, proof_keys)
    owners = {
        index: tile.block_index
        for tiles in tiles_by_block.values()
        for tile in tiles
        for index in tile.proof_range
    }
    alignments: dict[int, BlockAlignment] = {}
    spans: dict[int, tuple[int, int]] = {}
    # Blocks without a tile come last, and take the tokens that remain near their neighbours.
    for block_index in sorted(range(len(blocks)), key=lambda index: index not in tiles_by_block):
        block, keys = blocks[block_index], block_keys[block_index]
        if tiles := tiles_by_block.get(block_index):
            window = _build_window(tiles, len(block), owners, len(proof))
        else:
            window = _find_short_block(block_index, keys, proof_keys, owners, spans)
        matcher = SequenceMatcher(None, keys, [proof_keys[i] for i in window], autojunk=False)
        alignment = alignments[block_index] = BlockAlignment(block, [], [])
        for tag, start, end, window_start, window_end in matcher.get_opcodes():
            indices = window[window_start:window_end]
            proof_tokens = [proof[index] for index in indices]
            if tag == "equal":
                alignment.equal_pairs.extend(zip(block[start:end], proof_tokens, strict=True))
                owners.update(dict.fromkeys(indices, block_index))
                spans[block_index] = spans.get(block_index, indices)[0], indices[-1]
            else:
                alignment.differences.append(Difference(start, block[start:end], proof_tokens))
    return [alignments[index] for index in range(len(blocks))]


def _get_alignment_key(token: Token) -> str:
    """Return the token's key, made distinct for a citation so that no count can match one."""
    return token.key if token.citation_style in ("", "year") else f"[{token.key}]"


def _find_maximal_matches(blocks: Sequence[list[str]], proof: list[str]) -> Iterator[Tile]:
    """Yield each run of at least `MIN_TILE_LENGTH` equal keys that cannot be extended."""
    starts_by_ngram = defaultdict(list)
    for start in range(len(proof) - MIN_TILE_LENGTH + 1):
        starts_by_ngram[tuple(proof[start : start + MIN_TILE_LENGTH])].append(start)
    for block_index, keys in enumerate(blocks):
        ends_by_offset: dict[int, int] = {}
        for seed in range(len(keys) - MIN_TILE_LENGTH + 1):
            proof_starts = starts_by_ngram.get(tuple(keys[seed : seed + MIN_TILE_LENGTH]), [])
            for proof_start in proof_starts[:MAX_SEED_OCCURRENCES]:
                offset = proof_start - seed
                if seed < ends_by_offset.get(offset, 0):
                    continue
                start, end, limit = seed, seed, min(len(keys), len(proof) - offset)
                while start > max(0, -offset) and keys[start - 1] == proof[start - 1 + offset]:
                    start -= 1
                while end < limit and keys[end] == proof[end + offset]:
                    end += 1
                ends_by_offset[offset] = end
                yield Tile(start - end, block_index, start, start + offset)


def _select_tiles(blocks: Sequence[list[str]], proof: list[str]) -> dict[int, list[Tile]]:
    """Return disjoint tiles by block index, chosen longest first."""
    heap = sorted(_find_maximal_matches(blocks, proof))
    tiles_by_block: dict[int, list[Tile]] = {}
    used_proof_indices = set[int]()
    used_block_indices = [set[int]() for _ in blocks]
    while heap:
        tile = heapq.heappop(heap)
        offset, used = tile.proof_start - tile.block_start, used_block_indices[tile.block_index]
        free_mask = "".join(
            " " if index in used_proof_indices or index - offset in used else "x"
            for index in tile.proof_range
        )
        if " " in free_mask:
            for run in re.finditer(f"x{{{MIN_TILE_LENGTH},}}", free_mask):
                start = tile.proof_start + run.start()
                heapq.heappush(heap, Tile(-len(run[0]), tile.block_index, start - offset, start))
        elif _is_plausible(tile, tiles_by_block.get(tile.block_index, [])):
            tiles_by_block.setdefault(tile.block_index, []).append(tile)
            used_proof_indices.update(tile.proof_range)
            used.update(index - offset for index in tile.proof_range)
    return tiles_by_block


def _is_plausible(tile: Tile, block_tiles: Sequence[Tile]) -> bool:
    """Return whether `tile` is long, or is its block's first, or is near one of `block_tiles`."""
    offset = tile.proof_start - tile.block_start
    return (
        not block_tiles
        or len(tile.proof_range) >= MIN_DISTANT_TILE_LENGTH
        or any(
            abs(other.proof_start - other.block_start - offset) <= MAX_TILE_DISTANCE
            for other in block_tiles
        )
    )


def _build_window(
    tiles: Sequence[Tile], block_length: int, owners: dict[int, int], proof_length: int
) -> list[int]:
    """Return the indices of a block's tiles, and of the unowned proof tokens that adjoin them."""
    tiles = sorted(tiles, key=lambda tile: tile.block_start)
    ends = [0, *(tile.block_start + len(tile.proof_range) for tile in tiles)]
    starts = [*(tile.block_start for tile in tiles), block_length]
    gap_lengths = [start - end for start, end in zip(starts, ends, strict=True)]
    indices = set[int]()
    for tile, (before, after) in zip(tiles, pairwise(gap_lengths), strict=True):
        run = tile.proof_range
        indices.update(run)
        for candidates, gap_length in (
            (range(run.start - 1, -1, -1), before),
            (range(run.stop, proof_length), after),
        ):
            # The text may continue after a float, so other blocks' tokens are skipped.
            reachable = takewhile(lambda i: owners.get(i) != tiles[0].block_index, candidates)
            unowned = (index for index in reachable if index not in owners)
            indices.update(islice(unowned, gap_length and 2 * gap_length + WINDOW_MARGIN))
    return sorted(indices)


def _find_short_block(
    block_index: int,
    keys: list[str],
    proof: list[str],
    owners: dict[int, int],
    spans: dict[int, tuple[int, int]],
) -> list[int]:
    """Return the unowned proof indices that best match a block that has no tile.

    The candidates are the tokens after the previous block and those before the next one.
    """
    length = len(keys) + WINDOW_MARGIN
    previous_end = max(((i, span[1]) for i, span in spans.items() if i < block_index), default=None)
    next_start = min(((i, span[0]) for i, span in spans.items() if i > block_index), default=None)
    start = previous_end[1] + 1 if previous_end else 0
    end = next_start[1] if next_start else len(proof)
    windows = [
        [index for index in candidates if index not in owners]
        for candidates in (
            range(start, min(start + length, len(proof))),
            range(max(0, end - length), end),
        )
    ]
    return max(windows, key=lambda window: len({proof[index] for index in window} & set(keys)))
