//! What the rest of a game adds to the cost of a write: `peers --cliffs`.

use std::error::Error;
use std::io::Write;

use crate::case::Library;
use crate::cases;
use crate::measure::measure_together;
use crate::report::rounded;

pub fn report(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    writeln!(
        out,
        "| Case | Fresh world | Crowded world | Ratio | With an `Inbox` | bevy_ecs with observers | Ratio |"
    )?;
    writeln!(out, "|---|--:|--:|--:|--:|--:|--:|")?;
    for [fresh, crowded, heard] in cases::CLIFFS {
        let name = crowded.name;
        let [fresh, crowded] = measure_together([fresh, crowded], Library::Vecs)?;
        let heard = crate::measure::measure(heard)?;
        let (inbox, observers) = (heard[&Library::Vecs], heard[&Library::Bevy]);
        let cells = [
            rounded(fresh),
            rounded(crowded),
            format!("**{:.2}**", crowded / fresh),
            rounded(inbox),
            rounded(observers),
            format!("**{:.2}**", inbox / observers),
        ];
        writeln!(out, "| `{name}` | {} |", cells.join(" | "))?;
    }
    Ok(())
}
