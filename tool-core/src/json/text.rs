//! The inner loops over text, which every call spends much of its time in.

const ONES: u64 = u64::MAX / 255;

/// What a JSON string cannot hold as it is.
#[inline(always)]
fn is_special(byte: u8) -> bool {
    (byte == b'"') | (byte == b'\\') | (byte < b' ')
}

/// The offset of the first special byte from `at` on, or else the length.
#[inline(always)]
pub(super) fn plain_until(bytes: &[u8], mut at: usize) -> usize {
    for _ in 0..4 {
        let Some(word) = bytes.get(at..).and_then(|rest| rest.first_chunk()) else {
            return tail_plain_until(bytes, at);
        };
        // Eight bytes at once: one below the bound borrows, which sets its high bit.
        let word = u64::from_le_bytes(*word);
        let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound));
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let found = (below(word, b' ') | equal(b'"') | equal(b'\\')) & !word & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    long_plain_until(bytes, at)
}

fn long_plain_until(bytes: &[u8], start: usize) -> usize {
    // Narrow blocks first, since most runs end soon. A long one goes on in wide blocks, as a loop
    // over narrow ones is so short that its speed depends on where the linker puts it.
    let mut at = start + plain_blocks::<32>(&bytes[start..bytes.len().min(start + 128)]);
    if at == start + 128 {
        at += plain_blocks::<128>(&bytes[at..]);
        at += plain_blocks::<32>(&bytes[at..]);
    }
    tail_plain_until(bytes, at)
}

/// How many bytes the whole blocks at the start hold that have nothing special in them.
#[inline(always)]
fn plain_blocks<const SIZE: usize>(bytes: &[u8]) -> usize {
    // Without an early exit inside it, a block is checked with vector instructions.
    let is_plain =
        |block: &&[u8; SIZE]| !block.iter().fold(false, |found, byte| found | is_special(*byte));
    SIZE * bytes.as_chunks().0.iter().take_while(is_plain).count()
}

#[inline(always)]
fn tail_plain_until(bytes: &[u8], at: usize) -> usize {
    let mut end = at;
    while end < bytes.len() && !is_special(bytes[end]) {
        end += 1;
    }
    end
}

/// `==`, without a call for the short text that keys are.
#[inline(always)]
pub(super) fn is_same(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    match left.len() {
        len if len != right.len() => false,
        2..4 => ends::<2>(left) == ends::<2>(right),
        4..8 => ends::<4>(left) == ends::<4>(right),
        8..=16 => ends::<8>(left) == ends::<8>(right),
        _ => left == right,
    }
}
