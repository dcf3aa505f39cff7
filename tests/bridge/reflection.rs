//! Components by name, and the bridge's own components in Bevy's tools.

use std::any::TypeId;

use bevy_ecs::{entity::EntityHashMap, prelude::*, relationship::RelationshipHookMode};
use bevy_reflect::{
    PartialReflect, Reflect, TypeRegistry,
    serde::{ReflectDeserializer, ReflectSerializer},
};
use bevy_vecs::{
    prelude::*,
    vecs::{
        ErrorKind, Prefab, ReflectVecsComponent, ReflectVecsRelationship, ReflectedComponents,
        Relationship,
    },
};
use serde::de::DeserializeSeed;

use crate::support::*;

#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Gun {
    shells: u8,
    pattern: Vec<i32>,
    aim: vecs::Entity,
    #[reflect(ignore)]
    secret: u32,
}

#[derive(Clone, Default, Reflect)]
#[reflect(VecsRelationship)]
struct Follows(u32);
impl Relationship for Follows {}

#[derive(Component, Default, Reflect)]
#[reflect(Component)]
struct Glow;

fn registry() -> TypeRegistry {
    let mut registry = TypeRegistry::new();
    registry.register::<(Gun, Follows, Glow)>();
    registry
}

fn loaded_gun() -> Gun {
    Gun {
        shells: 2,
        pattern: vec![1, 2, 3],
        aim: vecs::Entity::DEAD,
        secret: 7,
    }
}

/// INS-2
#[test]
fn the_types_of_prefab_files_are_listed_and_found_by_name() {
    let registry = registry();
    let components = ReflectedComponents::new(&registry);
    let names: Vec<_> = components.iter().map(|found| found.name()).collect();
    assert_eq!(names, ["Follows", "Gun", "Identity", "IsA"]);
    let by_path = components.named("bridge::reflection::Gun").unwrap();
    assert_eq!(by_path.name(), "Gun");

    let refusal = |name| components.named(name).unwrap_err().to_string();
    assert_eq!(
        refusal("Gnu"),
        "unknown component `Gnu`; did you mean `Gun`?"
    );
    assert!(refusal("Glow").starts_with("`Glow` is a Bevy component"));
    assert!(refusal("u8").starts_with("`u8` is not registered as a component"));

    let mut world = vecs::World::new();
    let ship = world.spawn_with((loaded_gun(), X(0.0)));
    let carried = world.components(ship).into_iter();
    let carried = carried.map(|component| Some(components.of(&world, component)?.name()));
    assert_eq!(carried.collect::<Vec<_>>(), [Some("Gun"), None]);
}

/// INS-3, INS-4
#[test]
fn a_write_by_name_is_announced_and_reaches_the_twin() {
    let registry = registry();
    let gun = ReflectedComponents::new(&registry).named("Gun").unwrap();
    let mut app = app();
    app.mirror::<Gun>(Flow::ToBevy);
    let count =
        |world: &mut vecs::World, e, _: &Gun| _ = world.modify(e, |h: &mut Health| h.0 += 1);
    app.vecs().system("Count").update(count).build();
    let ship = app.vecs().spawn_with((loaded_gun(), Health(0)));
    app.update();

    let json = format!(r#"{{ "pattern": [9], "aim": "{ship}" }}"#);
    let value = gun.patched(app.vecs(), ship, &json, None).unwrap();
    gun.set(app.vecs(), ship, value).unwrap();
    app.update();

    let wanted = Gun {
        pattern: vec![9],
        aim: ship,
        ..loaded_gun()
    };
    assert_eq!(app.on_twin(ship), Some(&wanted));
    assert_eq!(app.vecs().get(ship), Some(&Health(1)));
    assert_eq!(
        gun.to_json(gun.get(app.vecs(), ship).unwrap()).unwrap(),
        format!(r#"{{"shells":2,"pattern":[9],"aim":"{ship}"}}"#)
    );
}

/// INS-3, INS-4
#[test]
fn a_refused_write_changes_nothing() {
    let registry = registry();
    let components = ReflectedComponents::new(&registry);
    let [gun, follows] = ["Gun", "Follows"].map(|name| components.named(name).unwrap());
    let mut world = vecs::World::new();
    let (ship, dead) = (world.spawn_with((loaded_gun(),)), world.spawn());
    world.destroy(dead);

    let dead_aim = format!(r#"{{ "aim": "{dead}" }}"#);
    for (json, cause) in [
        (r#"{ "shell": 1 }"#, "did you mean `shells`?"),
        (r#"{ "shells": 256 }"#, "256"),
        (r#"{ "pattern": "wide" }"#, "invalid type"),
        (&dead_aim, "not the handle of a live entity"),
        ("", "`Gun` cannot be read"),
    ] {
        let error = gun.patched(&world, ship, json, None).unwrap_err();
        assert!(error.to_string().contains(cause), "{json}: {error}");
    }

    let error = gun.set(&mut world, ship, Box::new(1_u8)).unwrap_err();
    assert_eq!(error.to_string(), "expected a `Gun`, and was given a `u8`");
    let error = gun.set(&mut world, dead, gun.default_value()).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Dead);
    (world.component::<Gun>()).guard::<Gun>(|_, _| Err(vecs::Error::custom("sealed")));
    let error = gun.set(&mut world, ship, gun.default_value()).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Custom("sealed".into()));
    assert_eq!(world.get(ship), Some(&loaded_gun()));

    // The failed write must not have made the relationship a plain component.
    let error = follows.set(&mut world, ship, follows.default_value());
    assert!(error.unwrap_err().to_string().contains("needs a target"));
    let leader = world.spawn();
    world.try_relate(ship, Follows(1), leader).unwrap();
    follows.set(&mut world, ship, Box::new(Follows(2))).unwrap();
    assert_eq!(world.get::<Follows>(ship).unwrap().0, 2);
    assert_eq!(world.target::<Follows>(ship), Some(leader));
}

/// INS-4
#[cfg(feature = "save")]
#[test]
fn a_type_with_serde_code_of_its_own_takes_a_handle() {
    use bevy_reflect::{ReflectDeserialize, ReflectSerialize};

    #[derive(Clone, Default, Reflect, serde::Serialize, serde::Deserialize)]
    #[reflect(VecsComponent, Serialize, Deserialize)]
    struct Lock {
        on: vecs::Entity,
        range: u32,
    }
    let mut registry = TypeRegistry::new();
    registry.register::<Lock>();
    let lock = ReflectedComponents::new(&registry).named("Lock").unwrap();
    let mut world = vecs::World::new();
    let ship = world.spawn();

    let json = format!(r#"{{"on":"{ship}","range":4}}"#);
    let value = lock.patched(&world, ship, &json, None).unwrap();
    assert_eq!(value.downcast_ref::<Lock>().unwrap().on, ship);
    assert_eq!(lock.to_json(&*value).unwrap(), json);
}

/// INS-1
#[test]
fn a_file_holds_only_the_dead_handle_and_none_of_the_bridges_components() {
    let mut app = app();
    app.register_type::<Gun>();
    let registry = app.world().resource::<AppTypeRegistry>().read();
    let read = |components: &str| {
        let text = format!("(components: {{ {components} }})");
        Prefab::read_with("a.prefab.ron", &registry, |_| Ok(text.clone().into()))
    };
    let text = read(r#""Gun": (shells: 1)"#).unwrap().to_ron(&registry);
    assert!(text.unwrap().contains(r#"aim: "0v0""#));
    let error = read(r#""Gun": (aim: "1000v1")"#).unwrap_err();
    assert!(error.message().contains("cannot give an entity handle"));
    for name in ["Twin", "Adopt", "PrefabSlots"] {
        assert!(read(&format!(r#""{name}": ()"#)).is_err(), "{name}");
    }
}

/// INS-1
#[test]
fn bevy_reads_the_bridges_components_but_cannot_forge_a_link() {
    let mut app = app();
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let reflect = |id| registry.get_type_data::<ReflectComponent>(id).unwrap();
    let prefab = Prefab::new().with_child("nose", Prefab::new());
    let twin = app.world_mut().commands().spawn_prefab(&prefab).id();
    app.update();
    let entity = app.world().get::<Twin>(twin).unwrap().entity();

    let slots = reflect(TypeId::of::<PrefabSlots>()).reflect(app.world().entity(twin));
    assert!(format!("{:?}", slots.unwrap().as_partial_reflect()).contains("nose"));

    // This is what writing a Bevy scene and loading it does with each component.
    let of_twin = reflect(TypeId::of::<Twin>());
    let value = of_twin.reflect(app.world().entity(twin)).unwrap();
    let json = serde_json::to_value(ReflectSerializer::new(value, &registry)).unwrap();
    assert_eq!(json["bevy_vecs::Twin"], entity.to_string());
    let read = ReflectDeserializer::new(&registry)
        .deserialize(json)
        .unwrap();
    let copy = app.world_mut().spawn_empty().id();
    for target in [copy, twin] {
        let target = &mut app.world_mut().entity_mut(target);
        let (map, hooks) = (&mut EntityHashMap::new(), RelationshipHookMode::Run);
        of_twin.apply_or_insert_mapped(target, &*read, &registry, map, hooks);
        of_twin.insert(target, &*read, &registry);
        assert!(of_twin.reflect_mut(target).is_none());
    }
    assert!(app.world().get::<Twin>(copy).is_none());
    assert_eq!(app.world().get::<Twin>(twin).unwrap().entity(), entity);

    let copy_mut = &mut app.world_mut().entity_mut(copy);
    reflect(TypeId::of::<Adopt>()).insert(copy_mut, Adopt.as_partial_reflect(), &registry);
    let adopted = app.world().get::<Twin>(copy).unwrap().entity();
    assert_eq!(app.twin(adopted), copy);
}
