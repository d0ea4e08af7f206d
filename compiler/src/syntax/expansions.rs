//! STEP 7 expands a call, or the access to a complex parameter, into many instructions. A `BLD`,
//! which does nothing, tells the editor where.

/// How many statements belong to the expansion that starts here. Each is given by its number if it is a `BLD`.
pub fn length(statements: impl Iterator<Item = Option<u32>>) -> Option<usize> {
    let mut rest = statements.enumerate();
    let (_, opening) = rest.next()?;
    let fixed = match opening? {
        5 => 14,
        18 => 12,
        opening @ (1 | 3 | 7 | 9 | 14 | 16) => {
            let (position, closing) =
                rest.find(|(_, number)| !matches!(number, None | Some(5 | 18)))?;
            return (closing == Some(opening + 1)).then_some(position + 1);
        }
        _ => return None,
    };
    (rest.take(fixed - 1).filter(|(_, number)| number.is_none()).count() == fixed - 1)
        .then_some(fixed)
}
