//! Builds meshes with a colour at each vertex. Edges fade out, so they need no multisampling.

use std::f32::consts::TAU;

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

/// The cut across a line: distances from its middle, from the inside out, each with an opacity.
pub type Pen = [(f32, f32)];

/// A thin, bright line in a wide, faint glow.
pub const NEON: &Pen = &[(0.025, 1.0), (0.07, 0.16), (0.2, 0.04), (0.55, 0.0)];
/// A thin line alone.
pub const FINE: &Pen = &[(0.01, 1.0), (0.06, 0.0)];

/// Triangles, of which later ones cover earlier ones.
#[derive(Default)]
pub struct Canvas {
    positions: Vec<[f32; 3]>,
    colours: Vec<[f32; 4]>,
    indices: Vec<u32>,
}

impl Canvas {
    /// A convex polygon whose colour is blended from its corners.
    pub fn blend(&mut self, corners: impl IntoIterator<Item = (Vec2, Color)>) -> &mut Self {
        let first = self.positions.len() as u32;
        for (position, colour) in corners {
            self.positions.push([position.x, position.y, 0.0]);
            self.colours.push(colour.to_linear().to_f32_array());
        }
        let last = self.positions.len() as u32;
        self.indices
            .extend((first + 2..last).flat_map(|corner| [first, corner - 1, corner]));
        self
    }

    /// A convex polygon of one colour.
    pub fn fill(&mut self, corners: impl IntoIterator<Item = Vec2>, colour: Color) -> &mut Self {
        self.blend(corners.into_iter().map(|corner| (corner, colour)))
    }

    /// A rectangle of one colour.
    pub fn rectangle(&mut self, min: Vec2, max: Vec2, colour: Color) -> &mut Self {
        self.fill([min, min.with_x(max.x), max, min.with_y(max.y)], colour)
    }

    /// A spot of light that fades from its centre to its rim.
    pub fn glow(&mut self, centre: Vec2, radii: Vec2, colour: Color) -> &mut Self {
        let rim = circle(1.0, 16).chain([Vec2::X]);
        let rim = rim.map(|spoke| (centre + spoke * radii, colour.with_alpha(0.0)));
        self.blend([(centre, colour)].into_iter().chain(rim))
    }

    /// A straight line.
    pub fn line(&mut self, from: Vec2, to: Vec2, pen: &Pen, colour: Color) -> &mut Self {
        let side = (to - from).normalize_or_zero().perp();
        self.band((from, side), (to, side), pen, colour);
        self
    }

    /// A closed line through `corners`.
    pub fn outline(&mut self, corners: &[Vec2], pen: &Pen, colour: Color) -> &mut Self {
        let corner = |index: usize| corners[index % corners.len()];
        let mitre = |index: usize| {
            let [before, at, after] = [index, index + 1, index + 2].map(corner);
            let [a, b] = [at - before, after - at].map(|edge| edge.normalize_or_zero().perp());
            // The limit keeps a sharp corner from growing a long spike.
            (at, (a + b) / (1.0 + a.dot(b)).max(0.7))
        };
        for index in 0..corners.len() {
            self.band(mitre(index), mitre(index + 1), pen, colour);
        }
        self
    }

    /// One stretch of a line. Each end is a point, and the direction of the line's width there.
    fn band(&mut self, from: (Vec2, Vec2), to: (Vec2, Vec2), pen: &Pen, colour: Color) {
        let left = pen.iter().rev().map(|&(offset, alpha)| (-offset, alpha));
        let stops: Vec<_> = left.chain(pen.iter().copied()).collect();
        let vertex = |(point, side): (Vec2, Vec2), (offset, alpha): (f32, f32)| {
            let colour = colour.with_alpha(colour.alpha() * alpha);
            (point + side * offset, colour)
        };
        for &[a, b] in stops.array_windows() {
            self.blend([
                vertex(from, a),
                vertex(to, a),
                vertex(to, b),
                vertex(from, b),
            ]);
        }
    }

    /// Takes what has been drawn.
    pub fn finish(&mut self) -> Mesh {
        let drawn = std::mem::take(self);
        let texture_points = vec![[0.0_f32; 2]; drawn.positions.len()];
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::all())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, drawn.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, texture_points)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, drawn.colours)
            .with_inserted_indices(Indices::U32(drawn.indices))
    }
}

/// Evenly spaced points around the origin.
pub fn circle(radius: f32, points: u8) -> impl Iterator<Item = Vec2> {
    (0..points).map(move |i| Vec2::from_angle(TAU * f32::from(i) / f32::from(points)) * radius)
}
