//! Groups items by how alike they are. An item is known here only by its index.

/// The likeness of two items that should not share a group, however close their wording is.
pub(crate) const INCOMPATIBLE: f32 = -1.0;
/// An item is compared with this many first members of a group, so a large group costs no more.
const GROUP_SAMPLE: usize = 8;
/// The centre of a group is chosen among this many of its first members.
const CENTRE_SAMPLE: usize = 32;

/// Puts each of `count` items into the group that it is most like on average.
///
/// An item starts a group of its own if no group reaches `threshold`. The later group wins a tie.
pub(crate) fn group(
    count: usize,
    threshold: f32,
    likeness: impl Fn(usize, usize) -> f32,
) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for item in 0..count {
        let mean_likeness = |members: &Vec<usize>| {
            let sample = &members[..members.len().min(GROUP_SAMPLE)];
            let total: f32 = sample.iter().map(|&member| likeness(item, member)).sum();
            total / sample.len() as f32
        };
        let best = groups
            .iter()
            .map(mean_likeness)
            .enumerate()
            .max_by(|(_, left), (_, right)| left.total_cmp(right));
        match best {
            Some((index, mean)) if mean >= threshold => groups[index].push(item),
            _ => groups.push(vec![item]),
        }
    }
    groups
}

/// Returns the member that is most like the others. The earlier member wins a tie.
pub(crate) fn centre(members: &[usize], likeness: impl Fn(usize, usize) -> f32) -> usize {
    let sample = &members[..members.len().min(CENTRE_SAMPLE)];
    let mut best = sample.first().copied().unwrap_or_default();
    let mut best_total = f32::NEG_INFINITY;
    for &member in sample {
        let total: f32 = sample.iter().map(|&other| likeness(member, other)).sum();
        if total > best_total {
            best = member;
            best_total = total;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_join_the_group_that_they_are_most_like() {
        let same_parity = |first: usize, second: usize| f32::from(first % 2 == second % 2);
        assert_eq!(group(5, 0.5, same_parity), [vec![0, 2, 4], vec![1, 3]]);
    }

    #[test]
    fn the_centre_is_the_member_most_like_the_others() {
        let closeness = |first: usize, second: usize| -(first.abs_diff(second) as f32);
        assert_eq!(centre(&[1, 9, 4], closeness), 4);
    }
}
