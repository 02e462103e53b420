<!-- An arm with three joints on a fixed base. `tandem task new` drafts a reaching task for it. -->
<mujoco model="arm3">
  <default>
    <joint damping="0.1" armature="0.01"/>
    <geom type="capsule" size="0.03" rgba="0.8 0.8 0.85 1"/>
    <motor ctrlrange="-30 30"/>
  </default>
  <worldbody>
    <light directional="true" pos="0 -1 3" dir="0 1 -3"/>
    <geom name="floor" type="plane" size="0 0 0.1" rgba="0.3 0.35 0.4 1"/>
    <body name="turret" pos="0 0 0.1">
      <joint name="yaw" axis="0 0 1" range="-170 170"/>
      <geom size="0.05" fromto="0 0 0 0 0 0.15"/>
      <body name="upper_arm" pos="0 0 0.15">
        <joint name="shoulder" axis="0 1 0" range="-100 100"/>
        <geom fromto="0 0 0 0 0 0.35"/>
        <body name="forearm" pos="0 0 0.35">
          <joint name="elbow" axis="0 1 0" range="-150 150"/>
          <geom size="0.025" fromto="0 0 0 0 0 0.3"/>
          <site name="tip" pos="0 0 0.3"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="yaw"/>
    <motor joint="shoulder"/>
    <motor joint="elbow"/>
  </actuator>
  <keyframe>
    <key name="home" qpos="0 0.4 1.2"/>
  </keyframe>
</mujoco>
