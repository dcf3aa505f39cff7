//! The components, and what a world and a type registry must know about them.

pub(crate) mod bodies;
pub(crate) mod events;
pub(crate) mod joints;
pub(crate) mod shapes;

use bevy_reflect::TypeRegistry;
use bevy_vecs::vecs::{Component, ComponentMut, World};
use serde::{Serialize, de::DeserializeOwned};

use self::{bodies::*, events::*, joints::*, shapes::*};
use crate::Physics;

/// Gives each struct the derives that prefab files and saves need.
macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, bevy_reflect::Reflect, serde::Serialize, serde::Deserialize)]
        #[reflect(VecsComponent)]
        $item
    )*};
}
pub(crate) use components;

macro_rules! defaults {
    ($($component:ident = $value:expr;)*) => {$(
        impl Default for $component {
            fn default() -> Self {
                $value
            }
        }
    )*};
}
pub(crate) use defaults;

macro_rules! list {
    ($($component:ident)*; $($relationship:ident)*) => {
        /// Lets prefab files name every physics component. [`PhysicsPlugin`](crate::PhysicsPlugin)
        /// does this for an app's registry; call it for one that you give to `Prefab::read`.
        pub fn register_physics_types(registry: &mut TypeRegistry) {
            $(registry.register::<$component>();)*
            $(registry.register::<$relationship>();)*
        }

        /// A type is saved under its name here, so renaming one must keep the old saved name.
        fn declare_all(world: &mut World) {
            $(declare(world.component::<$component>(), stringify!($component));)*
            $(declare(world.relationship::<$relationship>(), stringify!($relationship));)*
        }
    };
}

list! {
    Physics Body Position Rotation LinearVelocity AngularVelocity Damping GravityScale MotionLocks
    Sleep KinematicTargetPosition KinematicTargetRotation Force Torque Impulse AngularImpulse
    BoxShape CircleShape CapsuleShape SegmentShape PolygonShape ChainShape ShapePosition
    ShapeRotation PhysicsMaterial CollisionFilter Sensor Detectable ContactEvents HitEvents
    SensorEvents RevoluteJoint DistanceJoint PrismaticJoint WheelJoint WeldJoint MotorJoint
    FilterJoint JointFrame JointSettings JointMotor JointLimit LinearSpring AngularSpring;
    JointBodyA JointBodyB
}

pub(crate) fn install(world: &mut World) {
    declare_all(world);
    world.set_exclusive::<Geometries>();
    world.set_exclusive::<JointKinds>();
}

pub(crate) fn declare<'w, C>(component: ComponentMut<'w, C>, name: &str) -> ComponentMut<'w, C>
where
    C: Component + Clone + Default + Serialize + DeserializeOwned,
{
    (component.defaultable().cloneable()).saveable(&format!("physics.{name}"))
}
