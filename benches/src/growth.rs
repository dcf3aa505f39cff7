//! How the time for each entity grows with the world, beside `bevy_ecs`: `peers --growth`.

use std::error::Error;
use std::io::Write;

use crate::case::Library;
use crate::cases;
use crate::measure::measure;

pub fn report(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    writeln!(
        out,
        "| Case | Library | ns at 100,000 | ns at 1,000,000 | Growth |"
    )?;
    writeln!(out, "|---|---|--:|--:|--:|")?;
    for (small, large) in cases::GROWING {
        let timings = [measure(small)?, measure(large)?];
        for library in [Library::Vecs, Library::Bevy] {
            let [before, after] = timings.each_ref().map(|timings| timings[&library]);
            let (name, growth) = (small.name, after / before);
            writeln!(
                out,
                "| `{name}` | {library} | {before:.2} | {after:.2} | {growth:.2} |"
            )?;
        }
    }
    Ok(())
}
